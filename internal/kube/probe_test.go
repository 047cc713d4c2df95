package kube_test

import (
	"testing"

	"github.com/operatorhost/operatorhost/internal/kube"
)

func TestTheProbeAsksAKSToLeaveItsSelectorsAlone(t *testing.T) {
	if got := kube.NewWebhookProbe("probe", "kube-system").Configuration().Annotations; got["admissions.enforcer/disabled"] != "true" {
		t.Errorf("its annotations are %v", got)
	}
}
