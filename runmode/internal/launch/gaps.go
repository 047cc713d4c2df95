package launch

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// findGaps records what the pod has and the process lacks. It comes before the settings' paths are mapped.
func findGaps(in Input, ss *settings, fs *fileSystem, plan *Plan) {
	container, spec := in.Project.Container(), in.Project.Deployment.Spec.Template.Spec
	others := slices.DeleteFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool { return c.Name == container.Name })
	if len(others) > 0 {
		plan.warnf("only the container %q runs locally, not the %d other(s) in its pod", container.Name, len(others))
	}
	var workloads []string
	for _, o := range manifest.Select(in.Project.Objects, manifest.Workloads...) {
		workloads = append(workloads, o.String())
	}
	if len(workloads) > 0 {
		plan.warnf("the manifests' other workloads do not run (%s), nor do any webhooks that they serve", strings.Join(workloads, ", "))
	}
	if in.Project.WorkloadGenerated {
		plan.Gaps = append(plan.Gaps, Gap{Unlikely: true, Clue: "required", Text: "the manifests have no workload, so it is not known what " +
			"arguments and variables it needs: give them with --arg and --env (WithArgs and WithEnv in an AppHost)"})
	}
	// A log in JSON escapes the quote.
	for _, end := range []string{`" not found`, `\" not found`} {
		plan.Gaps = append(plan.Gaps, Gap{Unlikely: true, Clue: PodName(in.Project) + end,
			Text: "it looks up its own pod, and a local process has none: use --in-pod"})
	}
	for _, s := range ss.all {
		if s.offered || s.pinned || !path.IsAbs(s.value) || s.value == "/" {
			continue
		}
		local, mapped := fs.find(s.value)
		if !mapped {
			local = s.value
		}
		if exists(local) {
			continue
		}
		if filler := fillerOf(s.value, container, others); filler != "" {
			plan.Gaps = append(plan.Gaps, Gap{Clue: s.value, Text: fmt.Sprintf(
				"%s names %s, which the container %q provides in a pod. That does not run locally: %s", label(s), s.value, filler, remedy(s))})
		} else if !mapped && path.Ext(s.value) != "" && !plan.inView(s.value) {
			plan.Gaps = append(plan.Gaps, Gap{Clue: s.value, Text: fmt.Sprintf(
				"%s names %s, which is neither mounted nor on this machine: %s", label(s), s.value, remedy(s))})
		}
	}
	for _, f := range in.Layout.Missing {
		if _, given := fs.find(f.To); !given {
			warnOfGap(plan, path.Base(f.To), "its image has %s (%s), which only a build of that Dockerfile gives: if it needs that, use runmode.WithFile", f.To, f.From)
		}
	}
	for _, f := range in.Layout.Needed() {
		within := func(text string) bool { return f.To != "/" && strings.HasPrefix(text+"/", f.To+"/") }
		where := in.Code.Where(within)
		if where != "" && !plan.inView(f.To) && !slices.ContainsFunc(ss.all, func(s *setting) bool { return within(s.value) }) {
			warnOfGap(plan, f.To, "%s names %s, which only its image has at that path: have the code take the path from a flag or a variable, or deploy it",
				where, f.To)
		}
	}
	for _, mount := range container.VolumeMounts {
		if _, mounted := fs.find(mount.MountPath); mounted && !plan.inView(mount.MountPath) && in.Code.Names(mount.MountPath) != "" {
			plan.Gaps = append(plan.Gaps, Gap{Unlikely: true, Clue: " " + mount.MountPath, Text: fmt.Sprintf(
				"%s names the mount %s, which a local process finds only through a flag or a variable", in.Code.Names(mount.MountPath), mount.MountPath)})
		}
	}
}

func warnOfGap(plan *Plan, clue, format string, args ...any) {
	plan.warnf(format, args...)
	plan.Gaps = append(plan.Gaps, Gap{Clue: clue, Text: fmt.Sprintf(format, args...)})
}

// fillerOf names another container that may write to the volume in which a path lies, or returns "".
func fillerOf(name string, container *corev1.Container, others []corev1.Container) string {
	for _, mount := range container.VolumeMounts {
		if !strings.HasPrefix(name+"/", path.Clean(mount.MountPath)+"/") {
			continue
		}
		for _, other := range others {
			if slices.ContainsFunc(other.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == mount.Name && !m.ReadOnly }) {
				return other.Name
			}
		}
	}
	return ""
}

func label(s *setting) string {
	if s.name == "" {
		return "an argument"
	}
	return s.dashes + s.name
}

func remedy(s *setting) string {
	const file = "give the file with runmode.WithFile"
	switch {
	case s.place == Variable:
		return fmt.Sprintf("name a local file or none with --env %s= (runmode.WithEnv in an AppHost), or %s", s.name, file)
	case s.separator == "=":
		return fmt.Sprintf("name a local file or none with --arg=%s= (runmode.WithArgs in an AppHost), or %s", label(s), file)
	}
	return file
}
