// The cache operator makes Redis servers, and configures each over Redis's own protocol.
package main

import (
	"errors"
	"flag"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	cachev1 "github.com/operatorhost/operatorhost/samples/cache/api/v1"
	"github.com/operatorhost/operatorhost/samples/cache/internal/controller"
)

func main() {
	options := ctrl.Options{Scheme: runtime.NewScheme()}
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "The address to serve metrics on, or 0 for none.")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "The address to serve /healthz and /readyz on.")
	image := flag.String("redis-image", "", "The image of the servers.")
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.ConsoleEncoder()))

	if err := run(options, *image); err != nil {
		ctrl.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run(options ctrl.Options, image string) error {
	if image == "" {
		return errors.New("--redis-image is required")
	}
	if err := errors.Join(scheme.AddToScheme(options.Scheme), cachev1.AddToScheme(options.Scheme)); err != nil {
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
	caches := &controller.Cache{Client: manager.GetClient(), Image: image}
	if err := errors.Join(caches.Register(manager), manager.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
