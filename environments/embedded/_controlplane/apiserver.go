package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	flowcontrolrest "k8s.io/kubernetes/pkg/registry/flowcontrol/rest"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
)

var apiServerFlags = []string{
	"--etcd-servers=" + etcdURL.String(),
	"--bind-address=127.0.0.1",
	"--advertise-address=127.0.0.1",
	"--endpoint-reconciler-type=none",
	"--service-cluster-ip-range=10.96.0.0/16",
	// Otherwise a webhook's Service would be dialled at its cluster IP, which here is some host on the user's network.
	"--enable-aggregator-routing",
	// A node's host name would be looked up in this machine's DNS.
	"--kubelet-preferred-address-types=InternalIP",
	"--tls-cert-file=" + servingFile,
	"--tls-private-key-file=" + servingKeyFile,
	"--client-ca-file=" + caFile,
	"--authorization-mode=RBAC",
	"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
	"--service-account-key-file=" + tokenKeyFile,
	"--service-account-signing-key-file=" + tokenKeyFile,
	"--allow-privileged",
	"--profiling=false",
	// These two shield etcd from thousands of clients. Here they would only cost time
	// and memory, and a cache that is filling tells clients to come back in a second.
	"--watch-cache=false",
	"--enable-priority-and-fairness=false",
	// With no controller to lift it, this finalizer would keep every claim and volume for good.
	"--disable-admission-plugins=StorageObjectInUseProtection",
}

// startAPIServer serves on listener and returns a configuration with full rights.
func startAPIServer(ctx context.Context, listener net.Listener, s settings) (*rest.Config, error) {
	opts, flags := apiServerOptions()
	args := slices.Clone(apiServerFlags)
	if s.encryptionFile != "" {
		args = append(args, "--encryption-provider-config="+s.encryptionFile)
	}
	if s.enforceOwnerReferences {
		args = append(args, "--enable-admission-plugins=OwnerReferencesPermissionEnforcement")
	}
	if s.kubernetes != "" {
		args = append(args, "--emulated-version="+s.kubernetes)
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	opts.SecureServing.Listener = listener
	opts.SecureServing.BindPort = listener.Addr().(*net.TCPAddr).Port
	if err := opts.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return nil, err
	}
	config, err := apiServerConfig(ctx, opts)
	if err != nil {
		return nil, err
	}
	keepOffTheNetwork(config)
	extensions := config.ApiExtensions.GenericConfig
	extensions.AdmissionControl = admission.NewChainHandler(extensions.AdmissionControl, backdateEstablished{})
	return serve(ctx, config, bootstrap)
}

func apiServerOptions() (*options.ServerRunOptions, *pflag.FlagSet) {
	opts := options.NewServerRunOptions()
	flags := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	for _, set := range opts.Flags().FlagSets {
		flags.AddFlagSet(set)
	}
	return opts, flags
}

func apiServerConfig(ctx context.Context, opts *options.ServerRunOptions) (*app.Config, error) {
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	completed, err := opts.Complete(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(completed.Validate()...); err != nil {
		return nil, err
	}
	config, err := app.NewConfig(completed)
	if err != nil {
		return nil, err
	}
	disabled := config.KubeAPIs.ControlPlane.Generic.DisabledPostStartHooks
	// These two sleep for a second before they begin; bootstrap does their work.
	disabled.Insert(rbacrest.PostStartHookName, schedulingrest.PostStartHookName)
	if !opts.Features.EnablePriorityAndFairness {
		disabled.Insert(flowcontrolrest.PostStartHookName)
	}
	return config, nil
}

// serve starts the server, which is not healthy until prepare has returned. It returns a configuration with full rights.
func serve(ctx context.Context, config *app.Config, prepare genericserver.PostStartHookFunc) (*rest.Config, error) {
	generic := config.KubeAPIs.ControlPlane.Generic
	generic.SkipOpenAPIInstallation = true
	completed, err := config.Complete()
	if err != nil {
		return nil, err
	}
	server, err := app.CreateServerChain(completed)
	if err != nil {
		return nil, err
	}
	if err := server.GenericAPIServer.AddPostStartHook("bootstrap", prepare); err != nil {
		return nil, err
	}
	deferOpenAPI(server.GenericAPIServer.NextDelegate().(*genericserver.GenericAPIServer), generic)
	prepared, err := server.PrepareRun()
	if err != nil {
		return nil, err
	}
	go func() { fail(fmt.Errorf("the API server: %w", prepared.Run(ctx))) }()
	return rest.CopyConfig(generic.LoopbackClientConfig), nil
}

func waitUntilReady(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		last = client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("the API server did not become ready: %w", last)
	}
	return nil
}
