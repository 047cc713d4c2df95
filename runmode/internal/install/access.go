package install

import (
	"context"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/account"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// Access is how an operator's process reaches its cluster: with the user's rights, or with those of its service account.
type Access struct {
	// Kubeconfig is the path of the process's own file, which has one context.
	Kubeconfig string

	cluster   *cluster.Cluster
	name      string
	asAccount bool
	report    *progress.Resource
	account   *account.Account
	// proxy acts with the user's rights. It is started when it is first asked for.
	proxy *apiproxy.Proxy
	// rbac is the roles and bindings that were last applied.
	rbac []*manifest.Object
}

func (a *Access) apply(ctx context.Context, p *project.Project) error {
	if !a.asAccount {
		config := clientcmdapi.NewConfig()
		if err := cluster.AddContext(config, a.cluster, p.Namespace); err != nil {
			return err
		}
		return cluster.SaveKubeconfig(a.Kubeconfig, config)
	}
	if a.account == nil {
		started, err := account.Start(ctx, account.Input{
			Config: a.cluster.Clients.Config, Owner: a.cluster.Owner, Name: a.name, Denied: a.denied,
		})
		if err != nil {
			return err
		}
		a.account = started
	}
	if err := a.account.Apply(ctx, p); err != nil {
		return err
	}
	rbac := slices.DeleteFunc(slices.Clone(p.Objects), func(o *manifest.Object) bool { return o.GroupKind().Group != rbacv1.GroupName })
	if !reflect.DeepEqual(rbac, a.rbac) {
		a.rbac = rbac
		a.ForgetDenials()
	}
	return cluster.SaveKubeconfig(a.Kubeconfig, a.account.Kubeconfig(p.Namespace))
}

// Proxy returns a local address that leads where the kubeconfig does, with the same rights. It follows an install.
func (a *Access) Proxy(ctx context.Context) (_ *apiproxy.Proxy, err error) {
	if a.account != nil {
		return a.account.Proxy(), nil
	}
	if a.proxy == nil {
		a.proxy, err = apiproxy.Start(ctx, apiproxy.Input{Config: a.cluster.Clients.Config})
	}
	return a.proxy, err
}

func (a *Access) denied(d account.Denial) {
	f := &event.Finding{
		ID: d.Marker(), Operator: a.name, Kind: event.MissingRight, Refused: true,
		Denial: &event.Denial{
			Operator: a.name, Verb: d.Verb, Group: d.Group, Resource: d.Resource + d.URL, Namespace: d.Namespace,
			Purpose: d.Purpose, Marker: d.Marker(),
		},
	}
	f.Summary, f.Fix, _ = strings.Cut(d.String(), ". ")
	a.report.Emit(event.Event{Type: event.TypeFinding, Finding: f})
}

// ForgetDenials is for new rights or a new process. A request that is still refused shows again when it is next made.
func (a *Access) ForgetDenials() {
	if a.account == nil {
		return
	}
	status, _ := a.report.Reporter().Journal().Status()
	for _, f := range status.Findings {
		if f.Operator == a.name && f.Open() {
			a.report.Emit(event.Event{Type: event.TypeFindingCleared, Finding: &f})
		}
	}
	a.account.ForgetDenials()
}

func (a *Access) close() {
	if a.proxy != nil {
		a.proxy.Close()
	}
	if a.account != nil {
		a.account.Close()
	}
}
