package crdlifecycle_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	client "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type definition = apiextensionsv1.CustomResourceDefinition

// fixture is an API group of a test's own in the shared cluster.
type fixture struct {
	*testing.T
	id     string
	config *rest.Config
	crds   client.CustomResourceDefinitionInterface
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	config := testenv.Config(t)
	return fixture{T: t, id: "g" + strings.ToLower(rand.Text()[:8]), config: config, crds: client.NewForConfigOrDie(config).CustomResourceDefinitions()}
}

// crd is the kind "Things" by default. Its description stands for its schema.
func (f fixture) crd(description string, plural ...string) *definition {
	name := append(plural, "things")[0]
	return &definition{
		ObjectMeta: metav1.ObjectMeta{Name: name + "." + f.id + ".test"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: f.id + ".test", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: name, Kind: "K" + name},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", Description: description}},
			}},
		},
	}
}

func (f fixture) session() *crdlifecycle.Session {
	s, err := crdlifecycle.NewSession(f.config, f.id)
	testenv.Must(f, err)
	f.Cleanup(func() { _, _ = s.Close(context.Background()) })
	return s
}

func (f fixture) apply(s *crdlifecycle.Session, policy crdlifecycle.Policy, crds ...*definition) []crdlifecycle.Change {
	f.Helper()
	changes, err := s.Apply(f.Context(), policy, crds)
	testenv.Must(f, err)
	return changes
}

func (f fixture) close(s *crdlifecycle.Session) crdlifecycle.Summary {
	f.Helper()
	summary, err := s.Close(f.Context())
	testenv.Must(f, err)
	return summary
}

// get returns the cluster's CRD of things, or nil.
func (f fixture) get() *definition {
	f.Helper()
	crd, err := f.crds.Get(f.Context(), f.crd("").Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	testenv.Must(f, err)
	return crd
}

// schema returns the description of the cluster's CRD, or "missing".
func (f fixture) schema() string {
	f.Helper()
	if crd := f.get(); crd != nil {
		return crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description
	}
	return "missing"
}

func (f fixture) things() dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(f.config).Resource(schema.GroupVersionResource{Group: f.id + ".test", Version: "v1", Resource: "things"}).Namespace("default")
}

// install creates a CRD as somebody else would have.
func (f fixture) install(crd *definition) {
	f.Helper()
	_, err := f.crds.Create(f.Context(), crd, metav1.CreateOptions{})
	testenv.Must(f, err)
	testenv.Eventually(f, "the CRD to be served", func() error {
		_, err := f.things().List(f.Context(), metav1.ListOptions{})
		return err
	})
}

func (f fixture) addThing(finalizers ...string) *unstructured.Unstructured {
	f.Helper()
	thing := &unstructured.Unstructured{}
	thing.SetAPIVersion(f.id + ".test/v1")
	thing.SetKind("Kthings")
	thing.SetName("one")
	thing.SetFinalizers(finalizers)
	created, err := f.things().Create(f.Context(), thing, metav1.CreateOptions{})
	testenv.Must(f, err)
	return created
}

// written is all that a client can change of a CRD. Its resourceVersion also moves when the server writes the status.
func written(crd *definition) string {
	return fmt.Sprint(crd.UID, crd.Generation, crd.Labels, crd.Annotations, crd.Finalizers, crd.OwnerReferences)
}
