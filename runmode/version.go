package runmode

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// version is the operator as its source stood at one moment: read, built and ready to start.
type version struct {
	project  *project.Project
	webhooks webhooks.Set
	crds     []*definition
	// thirdParty and managed are by CRD name. Installing fills managed in.
	thirdParty, managed map[string]bool
	seeds               []*manifest.Object
	// files and texts stand for paths in the container.
	files, texts map[string]string
	// args and env are the AppHost's for local runs, with references resolved.
	args []string
	env  []corev1.EnvVar
	// inputs are the files that it was read from, Go code aside.
	inputs []string

	program string
	help    launch.Help
	// fingerprint covers all that a process reads only when it starts.
	fingerprint string
}

func (o *operator) load(ctx context.Context) (*version, error) {
	p, err := project.LoadOperator(ctx, o.Operator)
	if len(o.Source.Generate) > 0 {
		o.sources.generated = digest(o.sources.paths)
	}
	if err != nil {
		return nil, err
	}
	if namespace := o.cluster.env.Helm.Namespace; namespace != "" {
		p = p.InNamespace(namespace)
	}
	v := &version{
		project: p, webhooks: webhooks.Find(p), inputs: slices.Clone(p.Inputs),
		thirdParty: map[string]bool{}, managed: map[string]bool{}, files: map[string]string{}, texts: map[string]string{},
	}
	if err := o.loadCRDs(ctx, v); err != nil {
		return nil, o.named(err)
	}
	for _, path := range o.Run.Seeds {
		objects, inputs, err := project.ReadManifests(model.Abs(o.Source.Dir, path), o.Name)
		if err != nil {
			return nil, o.named(fmt.Errorf("seed: %w", err))
		}
		v.seeds, v.inputs = append(v.seeds, objects...), append(v.inputs, inputs...)
	}
	if err := o.loadFiles(v); err != nil {
		return nil, o.named(err)
	}
	return v, o.named(o.bind(v, o.run.resolver(ctx, directly)))
}

// bind replaces the placeholders in all that the process or the cluster will be given.
func (o *operator) bind(v *version, resolve wire.Resolver) (err error) {
	references := slices.DeleteFunc(o.run.referenceEnv(o.Wiring), func(v corev1.EnvVar) bool {
		return slices.ContainsFunc(o.Env, func(own corev1.EnvVar) bool { return own.Name == v.Name })
	})
	if v.args, v.env, err = expandAll(o.Run.Args, model.MergeEnv(references, o.Run.Env), resolve); err != nil {
		return err
	}
	c := v.project.Container()
	// What the run replaces need not be resolved, and may name a parameter that only a deploy has.
	for i, variable := range c.Env {
		if slices.ContainsFunc(v.env, func(own corev1.EnvVar) bool { return own.Name == variable.Name }) {
			c.Env[i].Value = ""
		}
	}
	c.Args, c.Env, err = expandAll(c.Args, c.Env, func(to wire.Ref) (string, error) {
		// The container's settings are still to be searched for $(VAR).
		value, err := resolve(to)
		return strings.ReplaceAll(value, "$", "$$"), err
	})
	for name, text := range v.texts {
		if err == nil {
			v.texts[name], err = wire.Expand(text, resolve)
		}
	}
	for _, object := range slices.Concat(manifest.Select(v.project.Objects, manifest.ConfigMap, manifest.Secret), v.seeds) {
		if _, objectErr := wire.ExpandAll(object.Object, resolve); objectErr != nil {
			return fmt.Errorf("%s: %w", object.Source, objectErr)
		}
	}
	return err
}

func (o *operator) loadFiles(v *version) error {
	dir := model.Abs(o.Source.Dir, o.Run.WorkingDir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("its working directory %s is not a folder", dir)
	}
	for containerPath, file := range o.Run.Files {
		if file.Path == "" {
			v.texts[containerPath] = file.Text
			continue
		}
		local := model.Abs(o.Source.Dir, file.Path)
		if _, err := os.Stat(local); err != nil {
			return fmt.Errorf("the file for %s: %w", containerPath, err)
		}
		v.files[containerPath], v.inputs = local, append(v.inputs, local)
	}
	return nil
}

func (o *operator) fingerprint(v *version) (string, error) {
	var config []map[string]any
	for _, object := range manifest.Select(v.project.Objects, manifest.ConfigMap, manifest.Secret) {
		config = append(config, object.Object)
	}
	settings, err := json.Marshal([]any{v.project.Deployment, config, v.webhooks.Ports, slices.Sorted(maps.Keys(v.thirdParty))})
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(v.program)
	return fmt.Sprintf("%x %x %s", sha256.Sum256(program), sha256.Sum256(settings), digest(slices.Sorted(maps.Values(v.files)))), err
}
