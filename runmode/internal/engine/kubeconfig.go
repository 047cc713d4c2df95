package engine

import (
	"path/filepath"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// userKubeconfig is the user's view of the run's clusters.
type userKubeconfig struct {
	runDir, stateDir string
	// link has the path to show, once the file is written.
	link store.Link
}

func (k *userKubeconfig) file() string { return filepath.Join(k.runDir, "kubeconfig") }

// write gives each environment a context, in its first operator's namespace.
func (k *userKubeconfig) write(operators members, clusters *clusters) error {
	config := clientcmdapi.NewConfig()
	for _, m := range operators {
		if err := cluster.AddContext(config, clusters.named(m.declared.Environment), m.operator.Namespace()); err != nil {
			return err
		}
	}
	for _, c := range clusters.connected() {
		if err := cluster.AddContext(config, c, ""); err != nil {
			return err
		}
	}
	if err := cluster.SaveKubeconfig(k.file(), config); err != nil {
		return err
	}
	k.link = store.HoldLink(filepath.Join(k.stateDir, linkName(clusters.connected())), k.file())
	return nil
}

// linkName is the same from run to run. A cluster that is not local
// changes it, so that a terminal that was set up for another never comes to reach that one unawares.
func linkName(clusters []*cluster.Cluster) string {
	var remote []string
	for _, c := range clusters {
		if !c.Local {
			remote = append(remote, c.Clients.Config.Host)
		}
	}
	if len(remote) == 0 {
		return "kubeconfig"
	}
	return "kubeconfig-" + store.AppID(strings.Join(remote, " "))
}
