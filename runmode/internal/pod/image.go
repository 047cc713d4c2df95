// Package pod runs a program that was built here in the operator's own pod. The pod's image holds
// an agent in the program's place, which takes each build over pods/exec. See the protocol package.
package pod

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/runmode/internal/delve"
	"github.com/operatorhost/operatorhost/runmode/internal/images"
	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

//go:embed agent/*.go protocol/*.go
var agentSource embed.FS

// ImageBuilder makes the image of an operator's container, and makes it again only when its files or layout change.
type ImageBuilder struct {
	To *images.Destination
	// Name is the operator's, and Dir a folder that lasts between runs.
	Name, Dir string
	Debug     bool

	key  string
	last images.Built
}

// Build takes the operator's own image, and puts the agent in the place of its program.
func (b *ImageBuilder) Build(ctx context.Context, spec image.Spec, arch string) (images.Built, error) {
	links := append(spec.Links(arch), protocol.Agent)
	key := fmt.Sprintf("%q %q %q %q %q %q %q %t", spec.Path, links, spec.Args, spec.DefaultArgs, spec.Env, spec.WorkDir, spec.Files.Digest(), spec.NoEntrypoint)
	if key == b.key {
		return b.last, nil
	}
	if err := unpackAgent(b.Dir); err != nil {
		return images.Built{}, fmt.Errorf("writing the agent's source: %w", err)
	}
	// The user's workspace and -mod are for their module.
	spec.Build = gobuild.Spec{Dir: filepath.Join(b.Dir, "agent"), Scratch: b.Dir, Env: []string{"GOWORK=off"}, Flags: []string{"-mod=mod"}}
	spec.Links, spec.Archs = func(string) []string { return links }, []string{arch}
	if b.Debug {
		dlv, err := delve.ForPod(ctx, arch, b.To.Cluster.Report.Reporter())
		if err == nil {
			err = spec.Files.Add(dlv, protocol.Delve)
		}
		if err != nil {
			return images.Built{}, err
		}
	}
	built, err := b.To.Build(ctx, b.Name+"-agent", spec)
	if err != nil {
		return images.Built{}, fmt.Errorf("building the pod's image: %w", err)
	}
	b.key, b.last = key, built
	return built, nil
}

// unpackAgent writes a module with this package's path, so that the agent's import of the protocol holds.
func unpackAgent(dir string) error {
	err := fs.WalkDir(agentSource, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := agentSource.ReadFile(name)
		if err != nil {
			return err
		}
		return store.WriteFile(filepath.Join(dir, name), data)
	})
	module := "module " + declare.Module + "/runmode/internal/pod\n\ngo 1.26\n" + gobuild.Hidden
	return errors.Join(err, store.WriteFile(filepath.Join(dir, "go.mod"), []byte(module)), store.WriteFile(filepath.Join(dir, "go.sum"), nil))
}
