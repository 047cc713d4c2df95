package launch

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// WireService returns the arguments of a Go app, a container or an executable, and the NAME=VALUE variables that the
// AppHost sets for it. The argument via is a container's way to this machine, and is otherwise nil.
//
// $(VAR) is expanded as in the resource's pod. An executable has no pod, and may be a shell script, so there $ is not special.
func (v *Values) WireService(ctx context.Context, r *model.Resource, via Reach) (args, env []string, err error) {
	listenOn := func(e model.Endpoint) int {
		if r.Kind == model.Container {
			return int(e.Port)
		}
		return v.Port(r.Name, e.Name)
	}
	hasPod := r.Kind != model.Executable
	others := resolver{Values: v, via: via, escape: hasPod}
	resolve := func(ref wire.Ref) (string, error) {
		if own := r.Endpoint(ref.Endpoint); own != nil && ref.Name == r.Name && ref.Field == wire.Port {
			return strconv.Itoa(listenOn(*own)), nil
		}
		return others.resolve(ctx, ref)
	}
	c := wire.ServiceContainer(r, listenOn)
	wire.Refer(v.app, &c, r.References)
	if hasPod {
		err = wire.ExpandContainer(&c, resolve)
		expandVariables(&c)
	} else {
		err = expandLiterally(&c, resolve)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, variable := range c.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	if len(r.Endpoints) > 0 && r.Kind != model.Container && !model.HasEnv(c.Env, "HOST") {
		env = append(env, "HOST="+loopback)
	}
	return c.Args, env, nil
}

// expandVariables does what a kubelet does: a variable sees those before it, and an argument sees all.
func expandVariables(c *corev1.Container) {
	var known []*setting
	for i, variable := range c.Env {
		c.Env[i].Value = expand(variable.Value, known)
		known = append(known, &setting{name: variable.Name, value: c.Env[i].Value})
	}
	for i, arg := range c.Args {
		c.Args[i] = expand(arg, known)
	}
}
