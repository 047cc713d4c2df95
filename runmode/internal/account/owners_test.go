package account

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestOwnerReferenceEnforcementNamesItsMarkers(t *testing.T) {
	testenv.SkipIfShort(t, "a cluster")
	ctx := t.Context()
	cluster, err := embedded.AddCluster(testenv.Host{}, "strict", embedded.WithOwnerReferenceEnforcement()).Provider().Connect(ctx, environments.Request{Name: "strict"})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, cluster.Close(context.Background())) })
	admin, err := cluster.RESTConfig()
	testenv.Must(t, err)
	f := newFixtureIn(t, admin)
	f.grant(role("ClusterRole", "name: HOME", "create, update", "secrets, services/finalizers"), managerBinding)

	secrets := f.operator.CoreV1().Secrets(f.namespace)
	owners := []metav1.OwnerReference{
		{APIVersion: "v1", Kind: "Service", Name: "allowed", UID: "1", BlockOwnerDeletion: new(true)},
		{APIVersion: "apps/v1", Kind: "Deployment", Name: "denied", UID: "2", BlockOwnerDeletion: new(true)},
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "child", OwnerReferences: owners}}
	_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	testenv.ErrorContains(t, err, "blockOwnerDeletion")

	secret.OwnerReferences = nil
	secret, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	testenv.Must(t, err)
	secret.OwnerReferences = owners[:1]
	_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	testenv.ErrorContains(t, err, "can't delete")
	f.reportedOnly("groups=apps,resources=deployments/finalizers,verbs=update", `groups="",resources=secrets,verbs=delete`)
}
