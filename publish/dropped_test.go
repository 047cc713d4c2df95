package publish_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/publish"
)

// withData adds a claim, and a Secret that the operator would fill.
func (s *site) withData() {
	s.edit(s.op, "all.yaml", unhooked(s.t, s.name)+fmt.Sprintf(`---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: %s}
spec: {accessModes: [ReadWriteOnce], volumeName: data, resources: {requests: {storage: 1}}}
---
apiVersion: v1
kind: Secret
metadata: {name: keys, namespace: %[1]s}
stringData: {own: from-the-chart}
`, s.namespace))
}

// deployWithData returns the claim. The Secret has a key that is in no chart.
func (s *site) deployWithData() *corev1.PersistentVolumeClaim {
	t, core := s.t, s.kube.CoreV1()
	s.withData()
	must(core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}, metav1.CreateOptions{}))(t)
	bound := make(chan error, 1)
	go func() { bound <- s.bindClaim() }()
	must(s.deploy())(t)
	check(t, <-bound)
	must(core.Secrets(s.namespace).Patch(t.Context(), "keys", types.MergePatchType, []byte(`{"stringData":{"key":"only-copy"}}`), metav1.PatchOptions{}))(t)
	return must(core.PersistentVolumeClaims(s.namespace).Get(t.Context(), "data", get))(t)
}

func (s *site) bindClaim() error {
	return kube.Until(s.t.Context(), 0, func(ctx context.Context) error {
		patch := []byte(`{"status":{"phase":"Bound"}}`)
		claims := s.kube.CoreV1().PersistentVolumeClaims(s.namespace)
		if _, err := claims.Patch(ctx, "data", types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return kube.NotYet("%w", err)
		}
		return nil
	})
}

func (s *site) claimStays(before *corev1.PersistentVolumeClaim) {
	s.t.Helper()
	after := must(s.kube.CoreV1().PersistentVolumeClaims(s.namespace).Get(s.t.Context(), "data", get))(s.t)
	equal(s.t, "the claim is the same, and is not being deleted", after.UID == before.UID && after.DeletionTimestamp == nil, true)
}

func (s *site) keyIsRestored(reason backup.Reason) {
	s.t.Helper()
	secrets := s.kube.CoreV1().Secrets(s.namespace)
	check(s.t, gone(secrets.Get(s.t.Context(), "keys", get)))
	equal(s.t, "the objects created", s.restore(reason).Created, 1)
	equal(s.t, "the saved keys", must(secrets.Get(s.t.Context(), "keys", get))(s.t).Data, map[string][]byte{"key": []byte("only-copy")})
}

func TestUpgradeLosesNoData(t *testing.T) {
	s := newSite(t, "dropping")
	claim := s.deployWithData()
	s.edit(s.op, "all.yaml", unhooked(t, s.name))
	equal(t, "the dry run deletes the claim", strings.Contains(diffs(s.dryRun(publish.DeploySettings{})), "PersistentVolumeClaim"), false)

	blocked := filepath.Join(s.StateDir, "saved")
	check(t, os.WriteFile(blocked, nil, 0o600))
	_, err := s.deploy()
	fails(t, err, "is as it was", "cannot be saved")
	check(t, os.Remove(blocked))

	must(s.deploy())(t)
	mentions(t, s.notes.String(), "PersistentVolumeClaim data is no longer in the chart, and stays", "1 Secret (keys)")
	s.claimStays(claim)
	s.keyIsRestored(backup.Upgrade)
}

func TestDestroyLosesNoData(t *testing.T) {
	s := newSite(t, "keeping")
	claim := s.deployWithData()
	result := must(s.destroyWith(publish.DestroySettings{}))(t)
	mentions(t, strings.Join(result.Kept, "\n"), "PersistentVolumeClaim data")
	s.claimStays(claim)
	s.keyIsRestored(backup.Destroy)

	s.op.Args = []string{"--stuck"}
	_, err := s.deploy()
	fails(t, err, "The install was undone")
	s.claimStays(claim)
	equal(t, "the key", string(must(s.kube.CoreV1().Secrets(s.namespace).Get(t.Context(), "keys", get))(t).Data["key"]), "only-copy")
}
