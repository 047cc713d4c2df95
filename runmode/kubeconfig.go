package runmode

import (
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/store"
)

// addContext adds the cluster to config under its environment's name. The first one added is current.
func (c *cluster) addContext(config *clientcmdapi.Config, namespace string) error {
	from := c.Kubeconfig.Contexts[c.Kubeconfig.CurrentContext]
	if from == nil || c.Kubeconfig.Clusters[from.Cluster] == nil {
		return fmt.Errorf("environment %q: its provider gave a kubeconfig with no current context", c.env.Name)
	}
	name := c.env.Name
	config.Clusters[name] = c.Kubeconfig.Clusters[from.Cluster]
	if config.AuthInfos[name] = c.Kubeconfig.AuthInfos[from.AuthInfo]; config.AuthInfos[name] == nil {
		config.AuthInfos[name] = clientcmdapi.NewAuthInfo()
	}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: namespace}
	if config.CurrentContext == "" {
		config.CurrentContext = name
	}
	return nil
}

func saveKubeconfig(path string, config *clientcmdapi.Config) error {
	data, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	return store.WriteFile(path, data)
}

// writeKubeconfig writes the user's view of the run: a context for each environment, in its first operator's namespace.
func (r *run) writeKubeconfig() error {
	config := clientcmdapi.NewConfig()
	for _, o := range r.operators {
		if config.Contexts[o.cluster.env.Name] == nil {
			if err := o.cluster.addContext(config, o.current.project.Namespace); err != nil {
				return err
			}
		}
	}
	for _, c := range r.connected() {
		if config.Contexts[c.env.Name] == nil {
			if err := c.addContext(config, ""); err != nil {
				return err
			}
		}
	}
	return saveKubeconfig(r.kubeconfigPath(), config)
}

// writeKubeconfig gives the operator its one context.
func (o *operator) writeKubeconfig(v *version) error {
	config := clientcmdapi.NewConfig()
	if o.account != nil {
		config = o.account.Kubeconfig(v.project.Namespace)
	} else if err := o.cluster.addContext(config, v.project.Namespace); err != nil {
		return err
	}
	return saveKubeconfig(o.path("kubeconfig"), config)
}
