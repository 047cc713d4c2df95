package markers

import (
	"reflect"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const disputedFields = "Port corev1.ContainerPort `json:\"port,omitempty\"`\n" +
	"// +kubebuilder:validation:Required\nMarked string `json:\"marked,omitempty\"`\n" +
	"Zero string `json:\"zero,omitzero\"`\n" +
	"// +k8s:required\nName string `json:\"name,omitempty\"`\n"

// What each release is expected to make of the fields is what that release itself makes of such fields.
func TestSchemasAreThoseOfTheProjectsRelease(t *testing.T) {
	type traits struct {
		required        []string
		nameMayBeEmpty  bool
		atomicReference bool
	}
	for name, c := range map[string]struct {
		release, packageMarker string
		want                   traits
	}{
		"0.9.0":              {"v0.9.0", "", traits{[]string{"size", "zero"}, true, false}},
		"0.15":               {"v0.15.0", "", traits{[]string{"size", "zero"}, true, true}},
		"0.15, all optional": {"v0.15.0", "// +kubebuilder:validation:Optional\n", traits{[]string{"marked"}, true, true}},
		"0.16":               {"v0.16.5", "", traits{[]string{"marked", "size", "zero"}, true, true}},
		"0.21":               {"v0.21.0", "", traits{[]string{"marked", "name", "size", "zero"}, true, true}},
		"ours":               {libraryVersion(), "", traits{[]string{"marked", "name", "size"}, false, true}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.HasManifests = true
			f.write("Makefile", "CONTROLLER_TOOLS_VERSION ?= "+c.release+"\n"+stockMakefile)
			f.edit("api/v1/types.go", "package v1\n", c.packageMarker+"package v1\n\nimport corev1 \"k8s.io/api/core/v1\"\n")
			f.edit("api/v1/types.go", "// more fields", disputedFields+"Ref corev1.LocalObjectReference `json:\"ref,omitempty\"`")

			var crd apiextensionsv1.CustomResourceDefinition
			if err := yaml.Unmarshal(f.generate().Files[f.path(crdFile)], &crd); err != nil {
				t.Fatal(err)
			}
			schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
			got := traits{schema.Required, schema.Properties["name"].MinLength == nil, schema.Properties["ref"].XMapType != nil}
			if !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
			if protocol := schema.Properties["port"].Properties["protocol"]; protocol.Default == nil || string(protocol.Default.Raw) != `"TCP"` {
				t.Errorf("a port's protocol has no default of TCP: %+v", protocol)
			}
		})
	}
}
