package runmode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// servesWebhooks decides whether the cluster is to call the process.
func (o *operator) servesWebhooks(v *version) bool {
	switch flags := o.run.flags; {
	case len(v.webhooks.Ports) == 0 || flags.NoWebhooks:
		return false
	case flags.Webhooks:
		return true
	case o.Run.Webhooks != nil:
		return *o.Run.Webhooks
	case o.scaffoldSwitch(v) == "false":
		return false
	case !o.cluster.Local:
		o.warn("its webhooks are off, as " + o.cluster.Description + " is not known to be local; to have it call this machine, use --webhooks or runmode.WithWebhooks")
		return false
	}
	return true
}

// scaffoldSwitch is the variable with which users of "make run" turn webhooks off.
func (o *operator) scaffoldSwitch(v *version) string {
	const name = "ENABLE_WEBHOOKS"
	value := os.Getenv(name)
	for _, variable := range slices.Concat(v.project.Container().Env, o.Run.Env) {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}

func (o *operator) connectWebhooks(ctx context.Context, v *version) error {
	if !o.servesWebhooks(v) {
		for name := range v.webhooks.Conversions {
			o.warn("with webhooks off, nothing here converts between the versions of " + name)
		}
		return nil
	}
	if o.hooks.Connected() {
		return nil
	}
	o.hooks.Owner = o.cluster.owner
	routes := []webhooks.Route{{Host: o.Run.WebhookHost, Listen: o.Run.WebhookListen}}
	if o.Run.WebhookHost == "" {
		routes = webhooks.Routes(ctx, o.cluster.client, o.cluster.config.Host, o.cluster.Local)
	}
	address, err := o.hooks.Connect(ctx, routes)
	if _, unreachable := errors.AsType[webhooks.UnreachableError](err); unreachable {
		return fmt.Errorf("%w\nrun without its webhooks with --no-webhooks, or name a route with runmode.WithWebhookRoute", err)
	} else if err != nil {
		return fmt.Errorf("%w\nto run without its webhooks, use --no-webhooks", err)
	}
	o.progress.Infof("Webhooks of %s: the API server reaches them at %s", o.Name, address)
	return nil
}

// redirectConversion comes before the process is ready, which may itself need conversion to fill its caches.
// It records whether another run converts for one of the CRDs, as this one must take over when that leaves.
func (o *operator) redirectConversion(ctx context.Context) error {
	o.awaitsConversion = false
	v := o.current
	if !o.servesWebhooks(v) {
		return nil
	}
	for name, target := range v.webhooks.Conversions {
		managed, applied := v.managed[name]
		if applied && !managed {
			current, err := o.cluster.clients.CRDs.Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			managed = o.policy == crdlifecycle.Ephemeral && ownership.Ephemeral(ownership.CRD(name), current)
		}
		if !managed {
			o.warn("conversion for " + name + " stays as the cluster has it, since this run did not create that CRD; the persistent policy would redirect it")
			continue
		}
		err := o.hooks.Redirect(ctx, name, target)
		if errors.Is(err, ownership.ErrRedirected) {
			o.warn("another run converts for " + name + ", until it ends")
			o.awaitsConversion = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

// registerWebhooks brings the admission webhooks in line with the current version, or removes them if no process runs.
func (o *operator) registerWebhooks(ctx context.Context) error {
	if !o.hooks.Connected() {
		return nil
	}
	if o.process == nil || !o.servesWebhooks(o.current) {
		return o.hooks.Register(ctx, webhooks.Set{})
	}
	return o.hooks.Register(ctx, o.current.webhooks)
}
