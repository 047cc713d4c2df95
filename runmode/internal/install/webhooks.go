package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// Webhooks has the cluster call an operator's process for admission and conversion.
type Webhooks struct {
	cluster *cluster.Cluster
	name    string
	run     *model.Run
	report  *progress.Resource
	hooks   webhooks.Hooks
	// managed says, for each CRD that was applied, whether the run may change it.
	managed map[string]bool
	// toService has, for an operator in its pod, the conversion address of each CRD.
	toService map[string]*apiextensionsv1.WebhookClientConfig
	// endHandOver is set while a goroutine waits to take conversion over from another run.
	endHandOver func()
}

// Served decides whether the cluster is to call the process.
func (w *Webhooks) Served(v *source.Version) bool {
	switch {
	case len(v.Webhooks.Ports) == 0:
		return false
	case w.run.Webhooks != nil:
		return *w.run.Webhooks
	case scaffoldSwitch(v) == "false":
		return false
	case !w.cluster.Local && !w.run.InPod:
		w.report.WarnOnce("its webhooks are off, as " + w.cluster.Description + " is not known to be local; " +
			"to have it call this machine, use --webhooks or runmode.WithWebhooks")
		return false
	}
	return true
}

// scaffoldSwitch is the variable with which users of "make run" turn webhooks off.
func scaffoldSwitch(v *source.Version) string {
	const name = "ENABLE_WEBHOOKS"
	value := os.Getenv(name)
	for _, variable := range slices.Concat(v.Project.Container().Env, v.Env) {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}

func (w *Webhooks) connect(ctx context.Context, v *source.Version) error {
	if !w.Served(v) {
		for name := range v.Webhooks.Conversions {
			w.report.WarnOnce("with webhooks off, nothing here converts between the versions of " + name)
		}
		return nil
	}
	if w.hooks.Connected() || w.run.InPod {
		return nil
	}
	w.hooks.Owner = w.cluster.Owner
	routes := []webhooks.Route{{Host: w.run.WebhookHost, Listen: w.run.WebhookListen}}
	if w.run.WebhookHost == "" {
		routes = webhooks.Routes(ctx, w.cluster.Clients.Typed, w.cluster.Clients.Config.Host, w.cluster.Local)
	}
	address, err := w.hooks.Connect(ctx, routes)
	if _, unreachable := errors.AsType[webhooks.UnreachableError](err); unreachable {
		return fmt.Errorf("%w\nrun without its webhooks with --no-webhooks, or name a route with runmode.WithWebhookRoute", err)
	}
	if err != nil {
		return fmt.Errorf("%w\nto run without its webhooks, use --no-webhooks", err)
	}
	w.report.Infof("Webhooks of %s: the API server reaches them at %s", w.name, address)
	return nil
}

// SendTo points the relay and conversion at a process that is about to start. Conversion
// cannot wait until the process is ready, which may itself need it to fill its caches.
func (w *Webhooks) SendTo(ctx context.Context, v *source.Version, localPort func(int32) int) error {
	if w.Served(v) {
		w.hooks.SendTo(v.Webhooks, localPort)
	}
	return w.redirectConversion(ctx, v)
}

// Register brings conversion and admission in line with a version whose process is ready.
func (w *Webhooks) Register(ctx context.Context, v *source.Version) error {
	if !w.Served(v) {
		return w.Unregister(ctx)
	}
	if err := w.redirectConversion(ctx, v); err != nil {
		return err
	}
	return w.hooks.Register(ctx, v.Webhooks)
}

// Unregister removes the admission webhooks, which would refuse everything while no process runs.
func (w *Webhooks) Unregister(ctx context.Context) error {
	w.EndHandOver()
	if !w.hooks.Connected() {
		return nil
	}
	return w.hooks.Register(ctx, webhooks.Set{})
}
