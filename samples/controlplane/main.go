// The controlplane sample is an operator that syncs custom resources and Secrets with a platform's REST API.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/controller"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

func main() {
	options := ctrl.Options{LeaderElectionID: "controlplane.operatorhost.dev", LeaderElectionReleaseOnCancel: true}
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "The address to serve metrics on, or 0 for none.")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "The address to serve /healthz and /readyz on.")
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "Let only one replica work at a time.")
	port := flag.Int("webhook-port", 9443, "The port to serve the webhook on.")
	flag.Parse()
	options.WebhookServer = webhook.NewServer(webhook.Options{Port: *port})
	ctrl.SetLogger(zap.New(zap.ConsoleEncoder(), zap.StacktraceLevel(zapcore.PanicLevel)))

	if err := run(options); err != nil {
		ctrl.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run(options ctrl.Options) error {
	address, namespace := os.Getenv("CPLN_API_URL"), os.Getenv("POD_NAMESPACE")
	if address == "" || namespace == "" {
		return errors.New("set CPLN_API_URL to the platform's address, and POD_NAMESPACE to the namespace of the orgs' tokens")
	}
	seconds := cmp.Or(os.Getenv("RECONCILE_INTERVAL_SECONDS"), "30")
	interval, err := time.ParseDuration(seconds + "s")
	if err != nil || interval <= 0 {
		return fmt.Errorf("RECONCILE_INTERVAL_SECONDS is %q: set it to a positive number", seconds)
	}
	kinds, err := managedKinds(os.Getenv("MANAGE_KINDS"))
	if err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	options.Cache.ByObject = map[client.Object]cache.ByObject{
		manifest.New("secret"): {Label: labels.SelectorFromSet(labels.Set{manifest.ManagedBy: manifest.Operator})},
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	tokens := &controller.Tokens{Client: manager.GetClient(), Namespace: namespace}
	api := platform.HTTP{URL: address, Token: tokens.For}
	for _, kind := range kinds {
		sync := &controller.Sync{Client: manager.GetClient(), Platform: api, Kind: kind, Interval: interval, Namespace: namespace}
		if err := sync.Register(manager); err != nil {
			return err
		}
	}
	server := manager.GetWebhookServer()
	server.Register("/protect", &webhook.Admission{Handler: controller.Protect(kinds, namespace)})
	if err := errors.Join(manager.AddHealthzCheck("ping", healthz.Ping), manager.AddReadyzCheck("webhook", server.StartedChecker())); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

// managedKinds reads a comma-separated list, where none means all.
func managedKinds(list string) ([]string, error) {
	all := slices.Concat(platform.OrgKinds, platform.GVCKinds, []string{"mk8scluster"})
	kinds := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(kinds) == 0 {
		return all, nil
	}
	for _, kind := range kinds {
		if !slices.Contains(all, kind) {
			return nil, fmt.Errorf("MANAGE_KINDS has the unknown kind %q: choose among %s", kind, strings.Join(all, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds))), nil
}
