package explain

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/mountns"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// Process is the local process. What differs from run to run is in angle brackets.
type Process struct {
	Command     []string            `json:"command"`
	Dir         string              `json:"dir"`
	Env         []string            `json:"env"`
	Ports       []Port              `json:"ports"`
	Differences []launch.Difference `json:"differences"`
	// Network says whether it reaches Services and pods.
	Network string `json:"network"`
	// StandIns are objects that a run creates for it to find.
	StandIns []StandIn `json:"standIns,omitempty"`
	// Lacks is what the pod has and the process does not.
	Lacks []string `json:"lacks,omitempty"`
}

// Port is one of the container's.
type Port struct {
	Container int32 `json:"container"`
	// Moved says that the process listens on a free port on loopback in its place.
	Moved bool `json:"moved"`
}

// StandIn is an idle copy of an object.
type StandIn struct {
	Object string `json:"object"`
	Reason string `json:"reason"`
}

// processOf derives it as for a run with a dashboard, in a local cluster.
func processOf(ctx context.Context, loader *source.Operator, v *source.Version, localPorts *launch.Ports) (*Process, error) {
	in := v.LaunchInput(loader.Spec)
	in.Root, in.Kubeconfig, in.Ports, in.Metrics = filepath.Join(loader.Dir, "root"), "<kubeconfig>", localPorts, true
	in.Webhooks = ptr.Deref(loader.Spec.Run.Webhooks, true)
	if !loader.Spec.Run.NoPodFiles {
		in.PodFiles = &launch.PodFiles{Address: "127.0.0.1:<port of the API proxy>", Check: mountns.View.Check}
	}
	plan, err := launch.Derive(ctx, in)
	if err != nil {
		return nil, err
	}
	paths := strings.NewReplacer(in.Root+"-image", "<image>", in.Root, "<root>", in.Program, "<program>")
	// Only a value that was moved is searched for a port, since any other may hold the same digits.
	shown := map[string]string{}
	p := &Process{Dir: paths.Replace(plan.Dir), Differences: plan.Differences, Ports: ports(v, plan), Lacks: lacks(plan)}
	p.Network = networkOf(loader.Spec.Run, v)
	for i, d := range p.Differences {
		local := paths.Replace(d.Local)
		for container, moved := range plan.Ports {
			if host, isMoved := strings.CutSuffix(local, strconv.Itoa(moved)); isMoved && d.Cause == launch.Listener {
				local = fmt.Sprintf("%s<port for %d>", host, container)
				shown[d.Local] = local
			}
		}
		p.Differences[i].Local = local
	}
	show := func(word string) string {
		name, value, assigns := strings.Cut(word, "=")
		switch {
		case assigns && shown[value] != "":
			return name + "=" + shown[value]
		case shown[word] != "":
			return shown[word]
		}
		return paths.Replace(word)
	}
	for _, word := range append([]string{plan.Program}, plan.Args...) {
		p.Command = append(p.Command, show(word))
	}
	for _, assignment := range plan.Env {
		p.Env = append(p.Env, show(assignment))
	}
	standIns, err := v.StandIns()
	for _, o := range standIns {
		p.StandIns = append(p.StandIns, StandIn{Object: o.String(), Reason: o.Evidence})
	}
	return p, err
}

func networkOf(run *model.Run, v *source.Version) string {
	const how = "a hook in its build sends connections to Services and pods through the API server"
	switch {
	case v.NoNetwork != "":
		return "it does not reach Services and pods, since " + v.NoNetwork
	case run.ClusterNetwork == nil:
		return how + " in a local cluster, and refuses them in another unless --cluster-network is given"
	}
	return how
}

func ports(v *source.Version, plan *launch.Plan) []Port {
	numbers := slices.Concat(slices.Collect(maps.Keys(plan.Ports)), v.Webhooks.Ports)
	for _, port := range v.Project.Container().Ports {
		numbers = append(numbers, port.ContainerPort)
	}
	all := []Port{}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		all = append(all, Port{Container: number, Moved: plan.Ports[number] != 0})
	}
	return all
}

func lacks(plan *launch.Plan) []string {
	all := slices.Clone(plan.Warnings)
	for _, gap := range plan.Gaps {
		if !gap.Unlikely && !slices.Contains(all, gap.Text) {
			all = append(all, gap.Text)
		}
	}
	return all
}
