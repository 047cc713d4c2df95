package runmode

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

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
	args       []string
	env        []corev1.EnvVar
	references []string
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
		thirdParty: map[string]bool{}, managed: map[string]bool{}, files: map[string]string{},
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
	for _, seed := range v.seeds {
		if err := wire.ExpandObject(seed, o.run.values.Resolver(ctx)); err != nil {
			return nil, o.named(fmt.Errorf("%s: %w", seed.Source, err))
		}
	}
	wired, err := o.run.values.WireOperator(ctx, o.Operator, p)
	v.args, v.env, v.texts, v.references = wired.Args, wired.Env, wired.Texts, wired.References
	return v, o.named(err)
}

func (o *operator) loadFiles(v *version) error {
	dir := model.Abs(o.Source.Dir, o.Run.WorkingDir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("its working directory %s is not a folder", dir)
	}
	for containerPath, file := range o.Run.Files {
		if file.Path == "" {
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
