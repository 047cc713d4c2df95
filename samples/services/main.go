// The services sample is an operator that calls an API. It finds the address and the token in its environment.
package main

import (
	"errors"
	"flag"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	servicesv1 "github.com/operatorhost/operatorhost/samples/services/api/v1"
	"github.com/operatorhost/operatorhost/samples/services/internal/controller"
	"github.com/operatorhost/operatorhost/samples/services/internal/telemetry"
)

func main() {
	options := ctrl.Options{
		Scheme:                        runtime.NewScheme(),
		LeaderElectionID:              "services.operatorhost.dev",
		LeaderElectionReleaseOnCancel: true,
	}
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "The address to serve metrics on, or 0 for none.")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "The address to serve /healthz and /readyz on.")
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "Let only one replica work at a time.")
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.ConsoleEncoder()))

	if err := run(options); err != nil {
		ctrl.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run(options ctrl.Options) error {
	api := controller.API{URL: os.Getenv("API_HTTP"), Token: os.Getenv("API_TOKEN")}
	if api.URL == "" || api.Token == "" {
		return errors.New("set API_HTTP to the API's address, and API_TOKEN to its token")
	}
	ctx := ctrl.SetupSignalHandler()
	stopTracing, err := telemetry.Start(ctx)
	if err != nil {
		return err
	}
	defer stopTracing()

	if err := errors.Join(corev1.AddToScheme(options.Scheme), servicesv1.AddToScheme(options.Scheme)); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	quotes := &controller.Quote{Client: manager.GetClient(), API: api, Events: manager.GetEventRecorder("quotes")}
	if err := errors.Join(
		quotes.Register(manager),
		manager.AddHealthzCheck("ping", healthz.Ping),
		manager.AddReadyzCheck("ping", healthz.Ping),
	); err != nil {
		return err
	}
	return manager.Start(ctx)
}
