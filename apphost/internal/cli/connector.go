package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
)

// connector reaches the environments' clusters for run, clean, deploy and destroy.
type connector struct {
	app       *model.App
	console   *console.Console
	providers map[string]environments.Provider
}

func (c connector) Provider(environment string) environments.Provider {
	return c.providers[environment]
}

func (c connector) Request(ctx context.Context, environment string, purpose environments.Purpose) environments.Request {
	var modules []string
	for _, op := range c.app.Operators {
		modules = append(modules, gobuild.ModulePath(op.Source.Dir))
	}
	return environments.Request{
		Name: environment, AppID: c.app.ID, Purpose: purpose, Dir: c.app.Dir, Modules: modules,
		StateDir: filepath.Join(c.app.StateDir, "environments", environment),
		Progress: (*environments.Progress)(c.console.Progress),
		Confirm:  func(question string) error { return c.console.Confirm(ctx, question) },
	}
}

func (c connector) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	cluster, err := c.providers[req.Name].Connect(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", req.Name, err)
	}
	if cluster.Close == nil {
		cluster.Close = func(context.Context) error { return nil }
	}
	req.Progress.Infof("Environment %q is %s", req.Name, cluster.Description)
	return cluster, nil
}
