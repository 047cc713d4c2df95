package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/mountns"
	"github.com/operatorhost/operatorhost/internal/store"
)

const (
	secretsDir = "/var/run/secrets"
	accountDir = secretsDir + "/kubernetes.io/serviceaccount"
)

// PodFiles asks for files at the paths where the pod has them.
type PodFiles struct {
	// Address, Token and CA are what a pod is told of its API server.
	Address, Token string
	CA             []byte
	// Check returns why the system cannot give a process that view.
	Check func(mountns.View) error
}

var errPodFilesOff = errors.New("the pod's files are turned off")

// placePodFiles sets the plan's view. It changes no path in a setting, which the operator might copy into the pods that it makes.
func placePodFiles(in Input, ss *settings, fs *fileSystem, plan *Plan) error {
	plan.NoPodFiles = errPodFilesOff
	view := mountns.View{Stage: in.Root + "-stage"}
	if in.PodFiles != nil {
		if err := errors.Join(writeAccount(in, fs), os.MkdirAll(view.Stage, 0o700)); err != nil {
			return err
		}
		view.Mounts = podMounts(in, ss, fs, plan)
		view, plan.NoPodFiles = possibleView(view, in.PodFiles.Check, plan)
	}
	if plan.NoPodFiles != nil {
		return withoutPodFiles(in, ss, plan)
	}
	plan.View = &view
	for _, mount := range view.Mounts {
		i := slices.IndexFunc(plan.Differences, func(d Difference) bool { return d.Name == mount.Target })
		if i < 0 {
			fs.note(mount.Target, mount.Source, Reason{Mounted, "a pod has its namespace and token there, and so has the process, in a mount namespace"})
		} else {
			plan.Differences[i].Evidence += "; the process also has it at that path, in a mount namespace"
		}
	}
	host, port, err := net.SplitHostPort(in.PodFiles.Address)
	reason := Reason{Isolation, "the in-cluster configuration must lead where the kubeconfig does"}
	ss.variable("KUBERNETES_SERVICE_HOST").set(host, reason)
	ss.variable("KUBERNETES_SERVICE_PORT").set(port, reason)
	return err
}

// possibleView keeps a mount that cannot be made from costing the process its account.
func possibleView(view mountns.View, check func(mountns.View) error, plan *Plan) (mountns.View, error) {
	err := check(view)
	secrets := view
	secrets.Mounts = slices.DeleteFunc(slices.Clone(view.Mounts), func(m mountns.Mount) bool { return !isSecret(m.Target) })
	if err == nil || len(secrets.Mounts) == len(view.Mounts) || check(secrets) != nil {
		return view, err
	}
	plan.warnf("it finds its mounts and its image's files only through flags and variables: %v", err)
	return secrets, nil
}

// writeAccount leaves alone what the AppHost gives.
func writeAccount(in Input, fs *fileSystem) error {
	files := map[string][]byte{"namespace": []byte(in.Project.Namespace), "token": []byte(in.PodFiles.Token), "ca.crt": in.PodFiles.CA}
	for name, content := range files {
		if _, given := in.Texts[path.Join(accountDir, name)]; given {
			continue
		}
		if err := store.WriteFile(fs.private(path.Join(accountDir, name)), content); err != nil {
			return err
		}
	}
	return nil
}

// podMounts are the account, and each other path that the program can only know by heart.
func podMounts(in Input, ss *settings, fs *fileSystem, plan *Plan) []mountns.Mount {
	mounts := map[string]mountns.Mount{}
	given := givenPaths(in)
	if !slices.ContainsFunc(given, func(name string) bool { return within(accountDir, name) }) {
		mounts[accountDir] = mountns.Mount{Source: fs.private(accountDir), Target: accountDir}
	}
	sources := maps.Clone(fs.image)
	maps.Copy(sources, fs.mounts)
	for target, source := range sources {
		isGiven := slices.Contains(given, target)
		inCode := in.Code.Where(func(text string) bool { return within(text, target) || within(target, text) }) != ""
		wanted := inCode || isSecret(target) || isGiven && !ss.names(target)
		if !wanted || target == "/" || !exists(source) {
			continue
		}
		if hidden := mountns.Hides(target); hidden != "" && !isSecret(target) {
			if isGiven && !ss.names(target) {
				plan.warnf("the process does not find the AppHost's file at %s, as that would hide %s: name it in a flag or a variable", target, hidden)
			}
			continue
		}
		// The image's files are the project's own.
		mounts[target] = mountns.Mount{Source: source, Target: target, ReadOnly: fs.mounts[target] == ""}
	}
	if slices.ContainsFunc(given, func(name string) bool { return within(accountDir+"/token", name) || name == accountDir+"/ca.crt" }) {
		plan.warnf("the AppHost replaces the credentials in %s, so the in-cluster configuration will not work: the run's address takes only its own", accountDir)
	}
	// A folder comes before what lies in it, and /var/run is usually a link to /run.
	return slices.SortedFunc(maps.Values(mounts), func(a, b mountns.Mount) int {
		return cmp.Or(strings.Compare(strings.TrimPrefix(a.Target, "/var"), strings.TrimPrefix(b.Target, "/var")), strings.Compare(a.Target, b.Target))
	})
}

// withoutPodFiles refuses a file of the AppHost's that the process would have no way to find.
func withoutPodFiles(in Input, ss *settings, plan *Plan) error {
	for _, name := range givenPaths(in) {
		if isSecret(name) && !ss.names(name) {
			return fmt.Errorf("runmode.WithFile cannot give it %s, since no flag or variable names that path, and %w: leave that option out, or use --in-pod",
				name, plan.NoPodFiles)
		}
	}
	if where := in.Code.Where(func(text string) bool { return within(text, accountDir) }); where != "" {
		plan.Gaps = append(plan.Gaps, Gap{Clue: accountDir, Text: fmt.Sprintf(
			"%s names a file in %s, which it lacks since %v: if it needs that, use --in-pod", where, accountDir, plan.NoPodFiles)})
	}
	return nil
}

func givenPaths(in Input) []string {
	return slices.Concat(slices.Sorted(maps.Keys(in.Files)), slices.Sorted(maps.Keys(in.Texts)))
}

func isSecret(name string) bool { return within(name, secretsDir) || within(name, "/run/secrets") }

// within reports whether a path is dir, or lies in it. The root does not count.
func within(name, dir string) bool {
	dir = strings.TrimSuffix(dir, "/")
	return path.IsAbs(dir) && strings.HasPrefix(name+"/", dir+"/")
}

// names reports whether a setting leads to a path of the container: to something in it, or to its folder.
func (ss *settings) names(containerPath string) bool {
	return slices.ContainsFunc(ss.all, func(s *setting) bool {
		return within(s.value, containerPath) || path.Clean(s.value) == path.Dir(containerPath)
	})
}

// inView reports whether the process has a path of the container at that very path.
func (p *Plan) inView(name string) bool {
	return p.View != nil && slices.ContainsFunc(p.View.Mounts, func(m mountns.Mount) bool { return within(name, m.Target) })
}
