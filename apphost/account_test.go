package apphost_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

// accessObjects lists the operator's account, roles and bindings, with their UIDs.
func accessObjects(t *testing.T, in widget.In) (found []string) {
	t.Helper()
	const rbac = "rbac.authorization.k8s.io"
	for resource, group := range map[string]string{"serviceaccounts": "", "roles": rbac, "rolebindings": rbac, "clusterroles": rbac, "clusterrolebindings": rbac} {
		list, err := in.Client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}).List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		for _, o := range list.Items {
			if o.GetName() != "default" && (o.GetNamespace() == in.Namespace || strings.HasPrefix(o.GetName(), in.Namespace)) {
				found = append(found, fmt.Sprint(resource, " ", o.GetName(), " ", o.GetUID()))
			}
		}
	}
	return found
}

func TestAMissingVerbIsPrintedOnceAndFixedInPlace(t *testing.T) {
	p := widget.New(t)
	p.Edit("deploy/operator.yaml", "[widgets/status], verbs: [patch]", "[widgets/status], verbs: [get]")
	h, in := hostFor(t, p, runmode.RunAsServiceAccount())
	r := h.run()
	_, err := in.Create("a", 1)
	testenv.Must(t, err)
	marker := "+kubebuilder:rbac:groups=" + p.Group + ",resources=widgets/status,verbs=patch"
	status := r.await("a denial", func(status event.Status) bool { return len(status.Denials) == 1 })
	testenv.Contains(t, status.Denials[0].Marker, marker)
	before := accessObjects(t, in)
	if len(before) != 3 {
		t.Errorf("want an account, a role and a binding, got %q", before)
	}

	p.Edit("deploy/operator.yaml", "[widgets/status], verbs: [get]", "[widgets/status], verbs: [patch]")
	in.AwaitSeen("a", "first:1")
	testenv.Contains(t, fmt.Sprint(accessObjects(t, in)), before...)
	r.await("the denial to be cleared", func(status event.Status) bool { return status.Ready && len(status.Denials) == 0 })
	r.mustStop()
	testenv.Contains(t, h.log.String(), "may not patch widgets/status", marker)
	if n := strings.Count(h.log.String(), "+kubebuilder:rbac"); n != 1 {
		t.Errorf("%d markers were printed", n)
	}
	if left := accessObjects(t, in); left != nil {
		t.Errorf("the run left %q", left)
	}
}

func TestRBACIsCreatedOnlyWhenAskedFor(t *testing.T) {
	h, in := hostFor(t, widget.New(t))
	for flag, want := range map[string]int{"--as-service-account=false": 0, "--as-service-account": 3} {
		r := h.run(flag)
		if found := accessObjects(t, in); len(found) != want {
			t.Errorf("with %s there is %q", flag, found)
		}
		r.mustStop()
	}
}
