package launch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// readEnv adds the image's variables, the container's, the AppHost's, and the others that the source names.
func readEnv(ctx context.Context, in Input, pod pod, s *settings, plan *Plan) error {
	give := func(name, value string) *setting {
		v := s.variable(name)
		*v = setting{place: Variable, name: name, value: value, inPod: &value, pinned: slices.Contains(in.References, name)}
		return v
	}
	container := in.Project.Container()
	for _, from := range container.EnvFrom {
		data, err := pod.allOf(ctx, from)
		if err != nil {
			return fmt.Errorf("envFrom: %w", err)
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			give(from.Prefix+key, data[key])
		}
	}
	for _, v := range container.Env {
		if i := slices.IndexFunc(in.Env, func(own corev1.EnvVar) bool { return own.Name == v.Name }); i >= 0 {
			// Set here as well as below, since later variables may refer to it.
			give(v.Name, in.Env[i].Value)
			continue
		}
		if v.ValueFrom == nil {
			give(v.Name, expand(v.Value, s.in(Variable)))
			continue
		}
		value, found, err := pod.value(ctx, v.ValueFrom)
		switch field := v.ValueFrom.FieldRef; {
		case err != nil:
			return fmt.Errorf("the variable %s: %w, or set it with runmode.WithEnv", v.Name, err)
		case found && field != nil && !isKnownWithoutPod(field.FieldPath):
			given := give(v.Name, value)
			given.inPod, given.reason = new(field.FieldPath), Reason{NoPod, "there is no pod to take it from"}
		case found:
			give(v.Name, value)
		case v.ValueFrom.FileKeyRef != nil:
			plan.warnf("the variable %s comes from a source that only a pod has, and is left unset", v.Name)
		}
	}
	for _, v := range in.Env {
		own := give(v.Name, v.Value)
		own.pinned, own.inPod, own.reason = true, nil, Reason{Chosen, "runmode.WithEnv gives it"}
	}
	for _, v := range in.Layout.Env {
		if s.find(Variable, v.Name) == nil {
			give(v.Name, v.Value)
		}
	}
	for _, name := range in.Code.Variables() {
		s.variable(name)
	}
	return nil
}

func printEnv(env []*setting) (lines []string) {
	for _, s := range env {
		lines = append(lines, s.name+"="+s.value)
	}
	return lines
}

// expand replaces $(NAME) as the kubelet does: an unknown name stays, and $$ is a dollar.
func expand(text string, env []*setting) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, rest, closed := strings.Cut(strings.TrimPrefix(after, "("), ")")
		switch i := slices.IndexFunc(env, func(s *setting) bool { return s.name == name }); {
		case strings.HasPrefix(after, "$"):
			out.WriteByte('$')
			text = after[1:]
		case !strings.HasPrefix(after, "(") || !closed:
			out.WriteByte('$')
			text = after
		case i >= 0:
			out.WriteString(env[i].value)
			text = rest
		default:
			out.WriteString("$(" + name + ")")
			text = rest
		}
	}
}
