package model

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// CheckEnvName refuses a name that Kubernetes would.
func CheckEnvName(name string) error {
	if problems := validation.IsRelaxedEnvVarName(name); len(problems) > 0 {
		return fmt.Errorf("%q cannot name a variable: %s", name, strings.Join(problems, "; "))
	}
	return nil
}

// MergeEnv replaces variables where they stand, since $(VAR) depends on order, and appends new ones.
func MergeEnv(env, overrides []corev1.EnvVar) []corev1.EnvVar {
	env = slices.Clone(env)
	for _, v := range overrides {
		if i := slices.IndexFunc(env, func(old corev1.EnvVar) bool { return old.Name == v.Name }); i >= 0 {
			env[i] = v
		} else {
			env = append(env, v)
		}
	}
	return env
}

// HasEnv reports whether env sets a variable.
func HasEnv(env []corev1.EnvVar, name string) bool {
	return slices.ContainsFunc(env, func(v corev1.EnvVar) bool { return v.Name == name })
}
