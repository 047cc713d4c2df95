package publish_test

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	client "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// largeCRDs gives CRDs of half a megabyte each. Every description holds entropy random bytes, which do not compress.
func largeCRDs(group string, count, entropy int) string {
	random := rand.NewChaCha8([32]byte{})
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: k%[1]ds.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: K%[1]d, plural: k%[1]ds}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
`, i, group)
		noise := make([]byte, entropy)
		for field := range 1000 {
			_, _ = random.Read(noise)
			fmt.Fprintf(&text, "          f%d:\n            type: string\n            description: x%s %s\n", field, hex.EncodeToString(noise), strings.Repeat("Is {{ .Kept }} as it is. ", 18))
		}
	}
	return text.String()
}

func TestLargeCRDsInstallAndUpgradeWithTheirDescriptions(t *testing.T) {
	t.Parallel()
	h, config := newHost(t), testenv.Config(t)
	// Held twice, as a templated CRD in the top chart is, these would overflow the record.
	manifests := largeCRDs("large.test", 5, 100)
	op := h.add("large", manifests, offline("prod"))
	op.Replicas = new(int32)
	release := helm.Client{Cluster: must(kube.NewClients(config))(t), Name: "large", Namespace: "default"}
	for i, edit := range []string{"as it is", "as it was"} {
		h.edit(op, "all.yaml", strings.ReplaceAll(manifests, "as it is", edit))
		files := h.publish("prod")
		// With no controller to roll the Deployment out, only the wait fails.
		_, err := release.Apply(t.Context(), helm.Change{Chart: files, From: must(release.Last(t.Context()))(t), Timeout: time.Minute,
			Wait: func(context.Context, []*manifest.Object) error { return errApplied }})
		fails(t, err, errApplied.Error())

		crd := must(client.NewForConfigOrDie(config).CustomResourceDefinitions().Get(t.Context(), "k4s.large.test", metav1.GetOptions{}))(t)
		mentions(t, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["f999"].Description, "Is {{ .Kept }} "+edit+".")
		record := must(kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").
			Get(t.Context(), fmt.Sprint("sh.helm.release.v1.large.v", i+1), metav1.GetOptions{}))(t)
		actual, predicted := len(record.Data["release"]), must(helm.RecordSize(files, "large", "default", nil))(t)
		if actual < helm.MaxRecord/2 || max(actual-predicted, predicted-actual) > 2<<10 {
			t.Errorf("the record has %d bytes, and %d were predicted", actual, predicted)
		}
	}
}

var errApplied = errors.New("the objects have been applied")

func TestWhatCannotFitIsRefusedWithTheRemedy(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	op := h.add("huge", largeCRDs("huge.test", 1, 0), offline("prod"))
	before := h.publish("prod")
	h.edit(op, "all.yaml", largeCRDs("huge.test", 4, 200))
	fails(t, h.write(), "the release's record would be", "SkipCRDs", "s.huge.test")
	equal(t, "the old output", readFolder(t, h.output("prod")), before)

	op.Publish[0].SkipCRDs = true
	op.Publish = append(op.Publish, &model.Publish{})
	check(t, h.write())
}

func BenchmarkPublish(b *testing.B) {
	for _, format := range []string{"chart", "yaml"} {
		for _, megabytes := range []int{5, 50} {
			b.Run(fmt.Sprintf("%s/%dMB", format, megabytes), func(b *testing.B) {
				dir, manifests := b.TempDir(), largeCRDs("bench.test", 2*megabytes, 0)
				file := filepath.Join(dir, "all.yaml")
				testenv.Must(b, os.WriteFile(file, []byte(manifests), 0o644))
				target := &model.Publish{}
				if format == "chart" {
					target.Environment = "prod"
				}
				app := &model.App{Environments: []*model.Environment{{Name: "prod"}}, Operators: []*model.Operator{{
					Name: "op", Source: model.Source{Name: "op", Dir: dir, Manifests: []string{file}}, Publish: []*model.Publish{target},
				}}}
				in := &publish.Input{App: app, Console: &console.Console{}}
				b.SetBytes(int64(len(manifests)))
				b.ReportAllocs()
				for b.Loop() {
					_, err := publish.Write(b.Context(), in, publish.WriteSettings{Output: filepath.Join(dir, "out")})
					testenv.Must(b, err)
				}
			})
		}
	}
}
