// The quickstart is a small operator that has no manifests: its CRD and its role come from markers.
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

	quickstartv1 "github.com/operatorhost/operatorhost/samples/quickstart/api/v1"
	"github.com/operatorhost/operatorhost/samples/quickstart/internal/controller"
)

func main() {
	options := ctrl.Options{
		Scheme:                        runtime.NewScheme(),
		LeaderElectionID:              "quickstart.operatorhost.dev",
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
	if err := errors.Join(corev1.AddToScheme(options.Scheme), quickstartv1.AddToScheme(options.Scheme)); err != nil {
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
	greetings := &controller.Greeting{Client: manager.GetClient()}
	if err := errors.Join(
		greetings.Register(manager),
		manager.AddHealthzCheck("ping", healthz.Ping),
		manager.AddReadyzCheck("ping", healthz.Ping),
	); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
