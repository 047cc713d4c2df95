package cluster

import (
	"fmt"
	"io"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// BenchmarkSchemaCheck tries and saves objects that all break a new rule. Run it with -benchtime=1x.
func BenchmarkSchemaCheck(b *testing.B) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(size.count), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				p := install(b, testenv.Distant(b, testenv.Config(b), roundTrip), 1)
				p.fill(b, size.count, size.finalizers)
				clients := p.owner.Clients()
				crd, err := clients.CRD(b.Context(), "widgets."+p.Group)
				testenv.Must(b, err)
				crd.Spec.Versions[0].Schema.OpenAPIV3Schema.XValidations = apiextensionsv1.ValidationRules{{Rule: "self.spec.size < 5"}}
				store := backup.Store{StateDir: b.TempDir(), Environment: "dev", Clients: clients, Progress: progress.New(io.Discard)}
				measured(b, func() {
					changes, err := crdlifecycle.Guard{Saved: store, Allow: true}.Approve(b.Context(), []*kube.CRD{crd})
					testenv.Must(b, err)
					if found := changes[0].Impacts[0].Objects.Total; found != size.count {
						b.Errorf("%d objects were found", found)
					}
				})
			}
		})
	}
}
