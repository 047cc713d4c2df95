package main

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestDiscovered(t *testing.T) {
	lists := []*metav1.APIResourceList{{GroupVersion: "example.com/v1", APIResources: []metav1.APIResource{{Name: "widgets"}}}}
	for _, tt := range []struct {
		crd         string
		served      bool
		established apiextensionsv1.ConditionStatus
		want        bool
	}{
		{"widgets.example.com", true, "True", true},
		{"widgets.example.org", true, "True", false},
		{"gadgets.example.com", true, "True", false},
		{"gadgets.example.com", false, "True", true},
		{"gadgets.example.com", true, "False", true},
	} {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: tt.crd}}
		crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Served: tt.served}}
		crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{{Type: apiextensionsv1.Established, Status: tt.established}}
		if got := discovered(lists, []*apiextensionsv1.CustomResourceDefinition{crd}); got != tt.want {
			t.Errorf("%+v: got %v", tt, got)
		}
	}
}
