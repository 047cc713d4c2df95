package wire

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
)

// ReferenceEnv returns Aspire's variables for referring to the named resources. Their values hold placeholders.
func ReferenceEnv(app *model.App, names []string) []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, name := range names {
		env = model.MergeEnv(env, variablesOf(app.Resource(name)))
	}
	return env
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
