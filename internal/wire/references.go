package wire

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
)

// Refer gives a container Aspire's variables for the named resources, and returns the names of those that it added.
// They come first, so that the container's own can use them as $(NAME). One of its own with the same name wins.
func Refer(app *model.App, c *corev1.Container, resources []string) (added []string) {
	var env []corev1.EnvVar
	for _, name := range resources {
		env = model.MergeEnv(env, variablesOf(app.Resource(name)))
	}
	env = slices.DeleteFunc(env, func(v corev1.EnvVar) bool { return model.HasEnv(c.Env, v.Name) })
	for _, v := range env {
		added = append(added, v.Name)
	}
	c.Env = append(env, c.Env...)
	return added
}

func variablesOf(r *model.Resource) []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, e := range r.Endpoints {
		url := Ref{Name: r.Name, Endpoint: e.Name, Field: URL}.String()
		env = append(env,
			corev1.EnvVar{Name: fmt.Sprintf("services__%s__%s__0", r.Name, e.Name), Value: url},
			corev1.EnvVar{Name: model.VariableName(r.Name + "-" + e.Name), Value: url})
	}
	if r.ConnectionString != "" {
		env = append(env, corev1.EnvVar{Name: "ConnectionStrings__" + r.Name, Value: r.ConnectionString})
	}
	return env
}
