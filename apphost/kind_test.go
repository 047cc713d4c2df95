package apphost_test

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// TestInKind has all the runs that need nodes, as a cluster takes long to make.
func TestInKind(t *testing.T) {
	t.Parallel()
	testenv.RequireContainers(t)
	request := environments.Request{Name: "dev", AppID: "test-" + strings.ToLower(rand.Text()[:8]), StateDir: t.TempDir()}
	cluster, err := kind.AddCluster(testenv.Host{}, "dev").Provider().Connect(t.Context(), request)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, cluster.Close(context.Background())) })
	runOnNodes(t, *cluster)
}

func runOnNodes(t *testing.T, cluster environments.Cluster) {
	cluster.Disposable, cluster.Close = false, nil
	for name, test := range map[string]func(*testing.T, *environments.Cluster){
		"webhooks":        testWebhooksInKind,
		"pod":             testInPod,
		"debugged pod":    testDebugInPod,
		"deployed copy":   testPodLeavesADeployedCopy,
		"killed run":      testKilledRunInPod,
		"registry":        testImagesGoToARegistry,
		"deployed images": testDeployedImages,
		"images":          testOperandImages,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, &cluster)
		})
	}
}
