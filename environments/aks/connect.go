package aks

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/store"
)

// entraScope is the application that every AKS API server with Entra ID accepts tokens for.
const entraScope = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"

func (p *provider) survey(ctx context.Context, req environments.Request) (*plan, error) {
	s, err := p.open(req)
	if err != nil {
		return nil, err
	}
	return s.survey(ctx)
}

// Plan implements environments.Provisioner.
func (p *provider) Plan(ctx context.Context, req environments.Request) ([]string, error) {
	planned, err := p.survey(ctx, req)
	if err != nil {
		return nil, err
	}
	return descriptions(planned.steps), nil
}

func (p *provider) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	planned, err := p.survey(ctx, req)
	switch {
	case err != nil:
	case req.Purpose != environments.ForExisting:
		err = planned.carryOut(ctx, planned.steps, "Azure charges for these until they are removed. Go ahead?")
	case !planned.settled():
		err = fmt.Errorf("the %s: %w", planned.describeCluster(), environments.ErrNoCluster)
	}
	if err != nil {
		return nil, err
	}
	return planned.connect(ctx)
}

func (p *plan) connect(ctx context.Context) (*environments.Cluster, error) {
	listed, err := p.clusters.ListClusterUserCredentials(ctx, p.cluster.group, p.cluster.name, nil)
	if err == nil && len(listed.Kubeconfigs) == 0 {
		err = errors.New("the answer holds none")
	}
	var config *clientcmdapi.Config
	if err == nil {
		config, err = clientcmd.Load(listed.Kubeconfigs[0].Value)
	}
	if err == nil {
		err = clientcmdapi.MinifyConfig(config)
	}
	if err != nil {
		return nil, explain("getting a kubeconfig, which takes the role Azure Kubernetes Service Cluster User", err)
	}
	cluster := &environments.Cluster{Description: p.describeCluster(), Kubeconfig: config, Close: func(context.Context) error { return nil }}
	if p.req.DeployTarget {
		cluster.Registry, cluster.Identities = p.imageRegistry(), p.workloadIdentities()
	}
	if user := config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo]; user != nil && (user.Exec != nil || user.AuthProvider != nil) {
		var file string
		if file, cluster.Close, err = p.keepToken(ctx); err != nil {
			return nil, explain("getting a token for the cluster", err)
		}
		*user = clientcmdapi.AuthInfo{TokenFile: file}
	}
	if err = cluster.Probe(ctx); err == nil {
		err = p.claim(ctx, cluster)
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Close(ctx))
	}
	return cluster, nil
}

// keepToken stands in for kubelogin: it keeps a fresh token in a private file, which client-go reads again each minute.
func (s *session) keepToken(ctx context.Context) (file string, stop func(context.Context) error, err error) {
	dir, err := store.CreateRunDir("aks")
	if err != nil {
		return "", nil, err
	}
	file = filepath.Join(dir.Path, "token")
	refresh := func(ctx context.Context) (next time.Duration, err error) {
		token, err := s.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{entraScope}})
		if err == nil {
			err = store.WriteFile(file, []byte(token.Token))
		}
		return max(time.Until(token.ExpiresOn)/2, s.interval), err
	}
	next, err := refresh(ctx)
	if err != nil {
		return "", nil, errors.Join(err, dir.Remove())
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for failing := false; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(next):
			}
			var err error
			if next, err = refresh(ctx); err != nil && ctx.Err() == nil && !failing {
				s.req.Progress.Warnf("%v", explain("refreshing the cluster's token", err))
			}
			failing = err != nil
		}
	}()
	return file, func(context.Context) error {
		cancel()
		<-done
		return dir.Remove()
	}, nil
}
