package crdlifecycle_test

import (
	"context"
	"fmt"
	"log"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/crdlifecycle"
)

// A test suite borrows a shared cluster, and leaves it as it found it. A CRD that was there already is neither changed nor removed.
func Example() {
	var (
		config *rest.Config                                // the cluster's
		crds   []*apiextensionsv1.CustomResourceDefinition // the operator's
	)
	ctx := context.Background()
	session, err := crdlifecycle.NewSession(config, "widget-tests")
	if err != nil {
		log.Fatal(err)
	}
	// Close also undoes an Apply that failed halfway.
	defer func() {
		if _, err := session.Close(ctx); err != nil {
			log.Print(err)
		}
	}()

	changes, err := session.Apply(ctx, crdlifecycle.Ephemeral, crds)
	if err != nil {
		log.Print(err)
		return
	}
	for _, change := range changes {
		fmt.Println(change.Name, change.Action)
	}
}

func ExampleCompare() {
	withSpec := func(fields string) *apiextensionsv1.CustomResourceDefinition {
		const manifest = `{metadata: {name: widgets.example.com}, spec: {versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: %s}}}}}]}}`
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(fmt.Appendf(nil, manifest, fields), &crd); err != nil {
			panic(err)
		}
		return &crd
	}
	released := withSpec(`{size: {type: integer}, shape: {type: string}}`)
	next := withSpec(`{size: {type: integer, maximum: 10}, colour: {type: string}}`)

	for _, change := range crdlifecycle.Compare(released, next) {
		fmt.Printf("%s (breaking: %t)\n", change, change.Breaking)
	}
	// Output:
	// v1 spec.colour: the field is added (breaking: false)
	// v1 spec.shape: the field is removed (breaking: true)
	// v1 spec.size: maximum constraint added: 10 (breaking: true)
}
