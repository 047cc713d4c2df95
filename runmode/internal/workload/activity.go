package workload

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
	"github.com/operatorhost/operatorhost/runmode/internal/findings"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/timeline"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
)

// Activity is what the run sees of one operator's work, across its processes.
type Activity struct {
	History *activity.History
	Monitor *findings.Monitor

	spec   *model.Operator
	report *progress.Resource
	// installed is nil before the first install.
	installed atomic.Pointer[installed]
}

type installed struct {
	operator timeline.Operator
	// unjudged says why its requests are not judged against its roles, or is empty.
	unjudged string
}

func newActivity(spec *model.Operator, report *progress.Resource) *Activity {
	history := activity.NewHistory()
	return &Activity{History: history, Monitor: findings.New(spec.Name, spec.Run.AsServiceAccount, history, report), spec: spec, report: report}
}

// unseen says why the operator's requests are not seen, or returns "".
func (a *Activity) unseen() string {
	switch {
	case a.spec.Run.InPod:
		return "it runs in its pod, and talks to the API server directly"
	case a.spec.Run.NoActivity:
		return "it runs with activity turned off"
	}
	return ""
}

// observers has the faults, which may be nil, nearest to the operator, so that the record shows what the API server really did.
func (a *Activity) observers(faults *fault.Injector) []apiproxy.Observer {
	if a.unseen() != "" {
		return nil
	}
	if faults != nil {
		return []apiproxy.Observer{faults.Observe, activity.Recorder{History: a.History, Listener: activity.Listeners{a.Monitor, faults}}.Observe}
	}
	return []apiproxy.Observer{activity.Recorder{History: a.History, Listener: a.Monitor}.Observe}
}

// install follows the install of a version. What it cannot read does not stop the run.
func (a *Activity) install(ctx context.Context, clients *kube.Clients, v *source.Version) {
	now := &installed{operator: timeline.Operator{Name: a.spec.Name, Clients: clients, History: a.History, Unseen: a.unseen()}, unjudged: a.unseen()}
	var kinds []activity.Kind
	schemas := sha256.New()
	for _, crd := range v.CRDs {
		now.operator.CRDs = append(now.operator.CRDs, crd.CRD)
		kinds = append(kinds, activity.Kind{
			GroupResource: schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
			Kind:          crd.Spec.Names.Kind, Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		})
		_ = json.NewEncoder(schemas).Encode(crd.Spec.Versions)
	}
	grants, err := rights.Read(ctx, clients.Typed.RbacV1(), v.Project)
	switch {
	case now.unjudged != "" || ctx.Err() != nil:
	case err != nil:
		now.unjudged = "its roles cannot be read: " + err.Error()
		a.report.WarnOnce("missing rights will not be found, as " + now.unjudged)
	case len(grants) == 0:
		now.unjudged = "its manifests bind no role to its service account"
	}
	a.History.SetKinds(kinds)
	a.Monitor.Installed(grants, v.Project.Namespace, fmt.Sprintf("%x", schemas.Sum(nil)))
	a.installed.Store(now)
}

func (a *Activity) starting(v *source.Version) {
	a.Monitor.Starting(v.Fingerprint, gobuild.ModulePath(v.Main.Dir))
}

// exited takes the end of a process that nobody stopped. Before it was ready, that is a failure to start, which the state shows.
// Some operators exit with 0 on purpose, to be started again with a new certificate.
func (a *Activity) exited(c *child, wasReady bool) {
	tail := c.output.Tail()
	if err := c.Wait(); err != nil && wasReady {
		a.Monitor.Exited(err, tail)
	}
	a.Monitor.Flush()
}

// Forget drops the findings and the history.
func (a *Activity) Forget() {
	a.Monitor.Reset()
	a.History.Reset()
}

// Timeline returns what a timeline needs of the operator, once that is installed.
func (a *Activity) Timeline() (timeline.Operator, bool) {
	now := a.installed.Load()
	if now == nil {
		return timeline.Operator{}, false
	}
	return now.operator, true
}

// Rights returns the advice on the operator's roles.
func (a *Activity) Rights() control.Rights {
	advice := control.Rights{Operator: a.spec.Name, Unused: []control.UnusedRight{}, NotChecked: "it is not installed yet"}
	if now := a.installed.Load(); now != nil {
		advice.NotChecked = a.report.Reporter().Journal().Secrets.Mask(now.unjudged)
	}
	if advice.NotChecked == "" {
		advice.Unused = a.Monitor.Unused()
	}
	return advice
}
