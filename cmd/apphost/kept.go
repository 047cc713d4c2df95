package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/store"
)

// stateDir is outside the project, which is somebody's source tree.
func stateDir(project string) string {
	return filepath.Join(store.CacheDir(), "projects", store.AppID(project))
}

// usedFile says that the project has had a kind of cluster. Without it, clean does not look for one, and so needs no Docker.
func usedFile(project, cluster string) string {
	return filepath.Join(stateDir(project), "clusters", cluster)
}

// nameOtherClusters tells of the project's kept clusters that the flags do not select, and that clean therefore does not see.
func (c *clusterFlags) nameOtherClusters(cmd *cobra.Command, project string) {
	for _, cluster := range clusterKinds {
		selected := c.context == "" && cluster == cmp.Or(c.cluster, embeddedCluster) && (c.keep || c.inContainers())
		other := clusterFlags{cluster: cluster, keep: true}
		if _, err := os.Stat(usedFile(project, cluster)); selected || err != nil && other.inContainers() {
			continue
		}
		kept, _ := other.provider().(environments.Keeper).Kept(cmd.Context(), environments.Request{
			Name: runEnvironment, AppID: store.AppID(stateDir(project)), Purpose: environments.ForExisting,
			StateDir: filepath.Join(stateDir(project), store.StateName, "environments", runEnvironment),
		})
		if kept != nil {
			command := []string{"apphost", "clean", "--delete-cluster", "--project=" + project, "--cluster=" + cluster}
			fmt.Fprintf(cmd.ErrOrStderr(), "The %s is kept. To delete it: %s\n", kept.Description, shellescape.QuoteCommand(command))
		}
	}
}
