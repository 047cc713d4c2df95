// Package workload reaches a workload cluster through a kubeconfig. It is the only package that knows Helm.
package workload

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Config reads a kubeconfig. Users write it, so it may neither run the operator's programs nor read its files.
func Config(kubeconfig []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	unsafe := namesFile(file)
	for _, user := range file.AuthInfos {
		unsafe = unsafe || user.Exec != nil || user.AuthProvider != nil
	}
	if unsafe {
		return nil, errors.New("the kubeconfig names a file or a plugin: embed its credentials")
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1
	return config, nil
}

func namesFile(file *clientcmdapi.Config) bool {
	for _, path := range clientcmd.GetConfigFileReferences(file) {
		if *path != "" {
			return true
		}
	}
	return false
}

// getter gives Helm a cluster without any file on disk.
type getter struct {
	config    *rest.Config
	namespace string
}

func (g getter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.config), nil }

func (g getter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	client, err := discovery.NewDiscoveryClientForConfig(g.config)
	return memory.NewMemCacheClient(client), err
}

func (g getter) ToRESTMapper() (meta.RESTMapper, error) {
	client, err := g.ToDiscoveryClient()
	return restmapper.NewDeferredDiscoveryRESTMapper(client), err
}

func (g getter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(), &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: g.namespace}})
}
