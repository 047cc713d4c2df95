package wire

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
)

// ServiceContainer returns the arguments and the variables of a Go app, a container or an executable, without its references.
// The program is told to listen on the port that listenOn gives for each endpoint.
func ServiceContainer(r *model.Resource, listenOn func(model.Endpoint) int) corev1.Container {
	c := corev1.Container{Name: r.Name, Image: r.Image, Args: slices.Clone(r.Args)}
	for _, e := range r.Endpoints {
		if e.Variable != "" {
			c.Env = model.MergeEnv(c.Env, []corev1.EnvVar{{Name: e.Variable, Value: strconv.Itoa(listenOn(e))}})
		}
	}
	c.Env = model.MergeEnv(c.Env, r.Env)
	return c
}

// IsTask reports whether something waits for a resource to complete. A task succeeds by exiting with 0, and in a chart it is a Job.
func IsTask(app *model.App, name string) bool {
	wait := model.Wait{Name: name, Completion: true}
	return slices.ContainsFunc(app.Operators, func(o *model.Operator) bool { return slices.Contains(o.Waits, wait) }) ||
		slices.ContainsFunc(app.Resources, func(r *model.Resource) bool { return slices.Contains(r.Waits, wait) })
}
