package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// ensureOtherNamespaces creates, in a throw-away cluster, the namespaces besides the operator's that the manifests
// define or have objects in. In any other cluster they would outlast the run, so the missing ones are only named.
func ensureOtherNamespaces(ctx context.Context, c *cluster.Cluster, p *project.Project, report *progress.Resource) error {
	labels := map[string]map[string]string{}
	for _, o := range p.Objects {
		if o.Is(manifest.Namespace) {
			labels[o.GetName()] = o.GetLabels()
		} else if _, known := labels[o.GetNamespace()]; !known && o.GetNamespace() != "" {
			labels[o.GetNamespace()] = nil
		}
	}
	delete(labels, p.Namespace)
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if c.Disposable {
			if _, err := c.Clients.EnsureNamespace(ctx, name, labels[name]); err != nil {
				return err
			}
		} else if _, err := c.Clients.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		report.WarnOnce(fmt.Sprintf("its manifests name namespaces that %s does not have: %s. If the operator needs them, create them with kubectl",
			c.Description, strings.Join(missing, ", ")))
	}
	return nil
}
