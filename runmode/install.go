package runmode

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/runmode/internal/account"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard"
)

// install puts into the cluster what a version needs before it starts. At a reload it updates that in place.
func (o *operator) install(ctx context.Context, v *version) error {
	p := v.project
	// First, since a cluster that cannot reach this machine ends the run.
	if err := o.connectWebhooks(ctx, v); err != nil {
		return err
	}
	if _, err := o.cluster.clients.EnsureNamespace(ctx, p.Namespace, p.NamespaceLabels); err != nil {
		return err
	}
	if err := o.applyCRDs(ctx, v); err != nil {
		return err
	}
	for _, object := range manifest.Select(p.Objects, manifest.ConfigMap, manifest.Secret) {
		if object.GetNamespace() != p.Namespace {
			continue
		}
		// The operator may fill a Secret in, so a reload leaves those alone.
		existing := ownership.Leave
		if object.Is(manifest.ConfigMap) {
			existing = ownership.Replace
		}
		if _, err := o.cluster.owner.Ensure(ctx, configRef(object.GetKind(), p.Namespace, object.GetName()), &object.Unstructured, existing); err != nil {
			return err
		}
	}
	if err := o.applyAccount(ctx, v); err != nil {
		return err
	}
	o.showInstalled(v)
	return o.writeKubeconfig(v)
}

func configRef(kind, namespace, name string) ownership.Ref {
	return ownership.RefTo(corev1.SchemeGroupVersion.WithResource(strings.ToLower(kind)+"s"), namespace, name)
}

func (o *operator) applyAccount(ctx context.Context, v *version) (err error) {
	if !o.Run.AsServiceAccount && !o.run.flags.AsServiceAccount {
		return nil
	}
	if o.account == nil {
		o.account, err = account.Start(ctx, account.Input{
			Config: o.cluster.config, Owner: o.cluster.owner, Name: o.Name,
			Denied: func(d account.Denial) {
				o.progress.Warnf("operator %q: %s", o.Name, d)
				o.show(func(view *dashboard.Operator) { view.Denials = append(view.Denials, d) })
			},
		})
		if err != nil {
			return err
		}
	}
	return o.account.Apply(ctx, v.project)
}
