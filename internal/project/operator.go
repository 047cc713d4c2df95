package project

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project/internal/check"
)

// LoadOperator reads the operator's project and merges the AppHost's settings into its Deployment.
func LoadOperator(ctx context.Context, o *model.Operator) (*Project, error) {
	p, err := Load(ctx, o.Source)
	if err == nil {
		merge(p, o)
		err = p.SetImage(cmp.Or(o.Image, p.Container().Image))
	}
	if err == nil {
		err = customize(p, o)
	}
	if err != nil {
		return nil, fmt.Errorf("operator %q: %w", o.Name, err)
	}
	install := check.Install{Namespace: p.Namespace, Pod: &p.Deployment.Spec.Template, Objects: p.Objects}
	p.Warnings = append(p.Warnings, install.Warnings()...)
	return p, nil
}

func merge(p *Project, o *model.Operator) {
	c := p.Container()
	if !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == "POD_NAMESPACE" }) {
		c.Env = append(c.Env, corev1.EnvVar{Name: "POD_NAMESPACE", ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"},
		}})
	}
	c.Env = model.MergeEnv(c.Env, o.Env)
	given := slices.Concat(c.Command[min(1, len(c.Command)):], c.Args)
	if !slices.Equal(given[:min(len(given), len(o.Subcommand))], o.Subcommand) {
		if len(c.Command) > 1 {
			c.Command = slices.Insert(c.Command, 1, o.Subcommand...)
		} else {
			c.Args = slices.Concat(o.Subcommand, c.Args)
		}
	}
	c.Args = mergeArgs(c.Args, o.Args)
	if o.Resources != nil {
		c.Resources.Requests = mergeResources(c.Resources.Requests, o.Resources.Requests)
		c.Resources.Limits = mergeResources(c.Resources.Limits, o.Resources.Limits)
	}
	if o.Replicas != nil {
		p.Deployment.Spec.Replicas = ptr.To(*o.Replicas)
	}
	if o.GracePeriod != nil {
		p.Deployment.Spec.Template.Spec.TerminationGracePeriodSeconds = ptr.To(int64(math.Ceil(o.GracePeriod.Seconds())))
	}
}

// mergeArgs appends arguments. One of the form --flag=value replaces the earlier ones of that form.
func mergeArgs(args, extra []string) []string {
	kept := slices.DeleteFunc(slices.Clone(args), func(old string) bool {
		name, _, assigns := strings.Cut(old, "=")
		return assigns && strings.HasPrefix(name, "-") &&
			slices.ContainsFunc(extra, func(arg string) bool { return strings.HasPrefix(arg, name+"=") })
	})
	return append(kept, extra...)
}

func mergeResources(list, overrides corev1.ResourceList) corev1.ResourceList {
	if list == nil && len(overrides) > 0 {
		list = corev1.ResourceList{}
	}
	for name, quantity := range overrides {
		list[name] = quantity
	}
	return list
}
