package runmode

import (
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
)

// Placeholders for WithArgs, WithEnv and WithFileText, for an operator whose
// webhook settings cannot be found from its flags, variables and mounts.
const (
	// WebhookPort becomes a free port, to which webhook calls are then sent.
	WebhookPort = model.WebhookPortPlaceholder
	// CertDir becomes a folder that holds tls.crt, tls.key and ca.crt.
	CertDir = model.CertDirPlaceholder
)

// WithArgs passes arguments to the local process. A flag replaces the Deployment's of the same name.
func WithArgs(args ...string) Option {
	return func(r *model.RunOptions) { r.Args = append(r.Args, args...) }
}

// WithEnv sets a variable for the local process, in place of the Deployment's.
func WithEnv(name, value string) Option {
	return func(r *model.RunOptions) {
		if err := model.CheckEnvName(name); err != nil {
			r.Mistakes = append(r.Mistakes, err)
		}
		r.Env = model.MergeEnv(r.Env, []corev1.EnvVar{{Name: name, Value: value}})
	}
}

// WithWorkingDir starts the process in dir instead of the project's folder.
func WithWorkingDir(dir string) Option {
	return func(r *model.RunOptions) { r.WorkingDir = dir }
}

// WithFile makes a local file or folder stand for a path in the container:
// arguments, variables and flag defaults that name that path follow. On Linux the process
// also finds it at that path, unless that would hide a file of this machine. Saving it restarts the operator.
func WithFile(containerPath, localPath string) Option {
	return withFile(containerPath, model.File{Path: localPath})
}

// WithFileText is WithFile for a file that the AppHost spells out.
func WithFileText(containerPath, text string) Option {
	return withFile(containerPath, model.File{Text: text})
}

func withFile(containerPath string, file model.File) Option {
	return func(r *model.RunOptions) {
		if !path.IsAbs(containerPath) || path.Clean(containerPath) == "/" {
			r.Mistakes = append(r.Mistakes, fmt.Errorf("%q is not a path in a container: write it as /etc/operator/config.yaml", containerPath))
		}
		if r.Files == nil {
			r.Files = map[string]model.File{}
		}
		r.Files[path.Clean(containerPath)] = file
	}
}

// WithoutPodFiles starts the process with this machine's file system as it is: with no
// /var/run/secrets, no in-cluster configuration, and no mount at the path where its pod has it.
func WithoutPodFiles() Option {
	return func(r *model.RunOptions) { r.NoPodFiles = true }
}

// WithoutActivity gives the process a kubeconfig that leads straight to the cluster. The run then does not see
// its requests, so a timeline has no edits or writes, and hot loops, pruned fields and missing rights are not found.
func WithoutActivity() Option {
	return func(r *model.RunOptions) { r.NoActivity = true }
}

// WithExplicitStart prepares the cluster but leaves the process to "apphost restart".
func WithExplicitStart() Option {
	return func(r *model.RunOptions) { r.ExplicitStart = true }
}

// RunAsServiceAccount gives the process only the rights that the chart's RBAC
// gives its pod. Each denial is reported once, with the marker that would fix it.
func RunAsServiceAccount() Option {
	return func(r *model.RunOptions) { r.AsServiceAccount = true }
}

// AlongsideDeployed lets the run go ahead although the operator is also deployed
// in a cluster that is not known to be local. Both will then reconcile.
func AlongsideDeployed() Option {
	return func(r *model.RunOptions) { r.AlongsideDeployed = true }
}
