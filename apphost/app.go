package apphost

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/store"
)

// App is an AppHost. It is not safe for concurrent declaration.
type App struct {
	dir, stateDir string
	created       declare.Site
	environments  []declaredEnvironment
	operators     []*Operator
	resources     []*declaration
	parameters    []*Parameter
	images        []*Image
	// containers is nil until a container is declared.
	containers container.Runner
	customize  []func(*cobra.Command)
}

type declaredEnvironment struct {
	*environments.Environment
	site declare.Site
}

// New starts a declaration.
func New() *App {
	return &App{created: declare.Caller(), dir: os.Getenv(declare.DirVariable)}
}

// WithDir sets the AppHost's folder, which is otherwise that of the file that called New.
func (a *App) WithDir(dir string) *App {
	a.dir = dir
	return a
}

// WithStateDir keeps the .apphost folder in dir instead of the AppHost's folder.
func (a *App) WithStateDir(dir string) *App {
	a.stateDir = dir
	return a
}

// WithCommands lets customize change the command line before it is parsed: to add commands and flags, or to set its streams.
func (a *App) WithCommands(customize func(root *cobra.Command)) *App {
	a.customize = append(a.customize, customize)
	return a
}

// AddKubernetesEnvironment declares a cluster that a kubeconfig describes. With
// no context named, it is the current one, and only if that is a known local cluster.
func (a *App) AddKubernetesEnvironment(name string, opts ...environments.Option) *environments.Environment {
	return a.AddEnvironment(name, environments.NewKubeconfig(opts...))
}

// AddEnvironment declares a cluster that a provider of any kind connects to.
func (a *App) AddEnvironment(name string, provider environments.Provider) *environments.Environment {
	env := environments.New(name, provider)
	a.environments = append(a.environments, declaredEnvironment{Environment: env, site: declare.Caller()})
	return env
}

// id tells this AppHost's runs and clusters from those of any other. One with a state folder of its own is another.
func (a *App) id(dir string) string { return store.AppID(model.Abs(dir, a.stateDir)) }

// runID needs only the AppHost's folder, so a run is found whatever has happened to the declaration since it began.
func (a *App) runID() (string, error) {
	dir, err := a.folder()
	return a.id(dir), err
}

// folder returns the AppHost's folder as an absolute path.
func (a *App) folder() (string, error) {
	dir := a.dir
	if dir == "" {
		// Under -trimpath, or on another machine, the source's path leads nowhere.
		if _, err := os.Stat(a.created.File); err == nil && filepath.IsAbs(a.created.File) {
			dir = filepath.Dir(a.created.File)
		} else {
			dir = gobuild.FindAppHost(".")
		}
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	// One AppHost must have one identity, by whatever path it is reached.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir, nil
}
