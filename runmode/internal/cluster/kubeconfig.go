package cluster

import (
	"errors"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/store"
)

// AddContext adds a cluster to config under its environment's name. The first one added is current, and a second for one cluster is ignored.
func AddContext(config *clientcmdapi.Config, c *Cluster, namespace string) error {
	if config.Contexts[c.Name] != nil {
		return nil
	}
	from := c.Kubeconfig.Contexts[c.Kubeconfig.CurrentContext]
	if from == nil || c.Kubeconfig.Clusters[from.Cluster] == nil {
		return c.Report.Wrap(errors.New("its provider gave a kubeconfig with no current context"))
	}
	user := c.Kubeconfig.AuthInfos[from.AuthInfo]
	if user == nil {
		user = clientcmdapi.NewAuthInfo()
	}
	config.Clusters[c.Name], config.AuthInfos[c.Name] = c.Kubeconfig.Clusters[from.Cluster], user
	config.Contexts[c.Name] = &clientcmdapi.Context{Cluster: c.Name, AuthInfo: c.Name, Namespace: namespace}
	if config.CurrentContext == "" {
		config.CurrentContext = c.Name
	}
	return nil
}

// SaveKubeconfig writes a file that only the user can read.
func SaveKubeconfig(path string, config *clientcmdapi.Config) error {
	data, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	return store.WriteFile(path, data)
}

// FlatKubeconfig returns a kubeconfig that names no file, since it may end up in a Secret, where a path would lead nowhere.
func FlatKubeconfig(c *Cluster) ([]byte, error) {
	config := clientcmdapi.NewConfig()
	if err := AddContext(config, c, ""); err != nil {
		return nil, err
	}
	config = config.DeepCopy()
	if err := clientcmdapi.FlattenConfig(config); err != nil {
		return nil, err
	}
	return clientcmd.Write(*config)
}
