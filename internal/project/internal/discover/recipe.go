package discover

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

// deployedBy returns the project's files and folders that a target, or one that it makes, gives to kustomize, kubectl or helm.
func deployedBy(m *makefile.File, dir, target string) []string {
	// However the project fetches these programs, they are known by their variables.
	for _, tool := range []string{"kustomize", "kubectl", "helm", "ko"} {
		m.Set(strings.ToUpper(tool), tool)
	}
	var paths []string
	targets := []string{target}
	for i := 0; i < len(targets); i++ {
		next := m.Prerequisites(targets[i])
		for _, line := range m.Recipe(targets[i]) {
			cwd := dir
			for _, words := range makefile.Commands(line) {
				switch {
				case words[0] == "cd" && len(words) == 2:
					cwd = filepath.Join(cwd, words[1])
				case slices.Contains(words, "make") && !slices.Contains(words, "-C") && cwd == dir:
					next = append(next, words[slices.Index(words, "make")+1:]...)
				default:
					paths = appendNew(paths, pathsGiven(words, cwd)...)
				}
			}
		}
		targets = appendNew(targets, next...)
	}
	return paths
}

// pathsGiven returns the manifests that one command installs.
func pathsGiven(words []string, cwd string) []string {
	var paths []string
	for i, word := range words {
		// A variable that only make can work out is, before a slash, the project's folder.
		name := strings.TrimPrefix(word, makefile.Unknown+"/")
		flag := words[max(i-1, 0)]
		if before, value, assigns := strings.Cut(name, "="); assigns {
			flag, name = before, value
		}
		full := filepath.Join(cwd, name)
		if _, err := os.Stat(full); err != nil || name == "" {
			continue
		}
		switch before := words[:i]; {
		case calls(before, "helm", "install", "upgrade", "template") && render.IsChart(full),
			(calls(before, "kustomize", "build") || calls(before, "kubectl", "kustomize")) && render.IsKustomization(full),
			applies(words) && slices.Contains([]string{"-f", "--filename", "-k", "--kustomize"}, flag):
			paths = append(paths, full)
		}
	}
	if calls(words, "kustomize", "build") && words[len(words)-1] == "build" && render.IsKustomization(cwd) {
		paths = append(paths, cwd)
	}
	return paths
}

func applies(words []string) bool {
	return calls(words, "kubectl", "apply", "create", "replace") || calls(words, "oc", "apply", "create") || calls(words, "ko", "apply", "create")
}

// calls reports whether the words have a program, perhaps with a version or as a Go package, and then one of its verbs.
func calls(words []string, program string, verbs ...string) bool {
	i := slices.IndexFunc(words, func(word string) bool {
		base := path.Base(word)
		return base == program || strings.HasPrefix(base, program+"-v") || strings.Contains(word, "/"+program+"/v")
	})
	return i >= 0 && slices.ContainsFunc(words[i+1:], func(word string) bool { return slices.Contains(verbs, word) })
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
