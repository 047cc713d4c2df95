// The omni sample is an operator that manages remote clusters, and what runs in them.
package main

import (
	"errors"
	"flag"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	webhookserver "sigs.k8s.io/controller-runtime/pkg/webhook"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
	"github.com/operatorhost/operatorhost/samples/omni/internal/controller"
	"github.com/operatorhost/operatorhost/samples/omni/internal/omni"
	"github.com/operatorhost/operatorhost/samples/omni/internal/webhook"
)

func main() {
	options := ctrl.Options{Scheme: runtime.NewScheme(), LeaderElectionID: api.GroupVersion.Group, LeaderElectionReleaseOnCancel: true}
	operator := controller.Operator{Connect: omni.NewSimulatorClient}
	var serving webhookserver.Options
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "The address to serve metrics on, or 0 for none.")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "The address to serve /healthz and /readyz on.")
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "Let only one replica work at a time.")
	flag.IntVar(&serving.Port, "webhook-port", 9443, "The port to serve the webhooks on.")
	flag.StringVar(&serving.CertDir, "webhook-cert-path", "", "The folder of the webhooks' certificate.")
	flag.StringVar(&operator.TemplateDir, "template-dir", "/templates", "The folder that every templateRoot must be in.")
	flag.Parse()
	options.WebhookServer = webhookserver.NewServer(serving)
	ctrl.SetLogger(zap.New(zap.ConsoleEncoder()))

	if err := run(options, operator); err != nil {
		ctrl.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run(options ctrl.Options, operator controller.Operator) error {
	if err := errors.Join(corev1.AddToScheme(options.Scheme), api.AddToScheme(options.Scheme)); err != nil {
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
	if operator.Client, err = client.New(config, client.Options{Scheme: options.Scheme, Mapper: manager.GetRESTMapper()}); err != nil {
		return err
	}
	ready := healthz.Ping
	if os.Getenv("ENABLE_WEBHOOKS") != "false" {
		err, ready = webhook.Register(manager), manager.GetWebhookServer().StartedChecker()
	}
	if err := errors.Join(err, operator.Register(manager), manager.AddHealthzCheck("ping", healthz.Ping), manager.AddReadyzCheck("ready", ready)); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
