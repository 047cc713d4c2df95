package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/store"
)

// findRun connects to the AppHost's own run. Failing that, and unless a flag names an
// AppHost or a project, the apphost program looks for the run of the project that it is called in.
func findRun(h Host, cmd *cobra.Command) (*control.Client, error) {
	id, err := h.RunID()
	if err != nil {
		return nil, err
	}
	flags := cmd.Flags()
	// Only the apphost program has this flag.
	searches := flags.Lookup("apphost") != nil && !flags.Changed("apphost") && !flags.Changed("project")
	own, err := control.Connect(id)
	if !errors.Is(err, control.ErrNotRunning) || !searches {
		return own, err
	}
	switch hosts := runsAround(); len(hosts) {
	case 0:
		return nil, control.ErrNotRunning
	case 1:
		return control.Connect(hosts[0].AppID)
	default:
		var flags []string
		for _, host := range hosts {
			flags = append(flags, flagFor(host.Dir))
		}
		return nil, fmt.Errorf("several AppHosts are running this project: choose with %s", strings.Join(flags, " or "))
	}
}

// runsAround looks from the current folder upwards. Another module or AppHost on the way is another project, and ends the search.
func runsAround() []store.RunningHost {
	dir, _ := os.Getwd()
	dir = realPath(dir)
	for {
		hosts := store.RunsIn(dir)
		isProject := gobuild.ModuleRoot(dir) == dir || gobuild.FindAppHost(dir) != ""
		if len(hosts) > 0 || isProject || filepath.Dir(dir) == dir {
			return hosts
		}
		dir = filepath.Dir(dir)
	}
}

func flagFor(dir string) string {
	if gobuild.ProgramIn(dir) == gobuild.AppHostProgram {
		return "--apphost=" + dir
	}
	return "--project=" + dir
}

// projectFolders are those in and below which findRun finds a run.
func projectFolders(app *model.App) []string {
	folders := []string{app.Dir}
	if parent := filepath.Dir(app.Dir); gobuild.FindAppHost(parent) == app.Dir {
		folders = append(folders, parent)
	}
	for _, o := range app.Operators {
		folders = append(folders, realPath(o.Source.Dir))
	}
	for _, r := range app.Resources {
		if r.Kind == model.GoApp {
			folders = append(folders, realPath(r.Dir))
		}
	}
	return slices.Compact(folders)
}

func realPath(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}
