package markers

import (
	"go/ast"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// introduced has the release in which controller-gen began to read a marker that Kubernetes' own types have too.
var introduced = map[string]string{
	"default": "v0.16.0", "required": "v0.16.0",
	"k8s:optional": "v0.20.0", "k8s:required": "v0.20.0",
	"k8s:enum": "v0.21.0", "k8s:immutable": "v0.21.0",
	"k8s:listType": "v0.22.0", "k8s:listMapKey": "v0.22.0",
	"k8s:maxItems": "v0.23.0", "k8s:maximum": "v0.23.0", "k8s:minimum": "v0.23.0",
}

// imitate has our controller-tools read the packages as the project's release does, so that unchanged types give the committed schemas.
func imitate(v generatorVersion, collector *markers.Collector, roots []*loader.Package) {
	defaultProtocols()
	// The marker once counted only in a package whose fields are optional by default.
	ignoresRequired := v.before("v0.16.0") && !anyOptionalByDefault(collector.Registry, roots)
	known := &markers.Registry{}
	for _, definition := range collector.AllDefinitions() {
		switch {
		case v.before(introduced[definition.Name]):
			continue
		case definition.Name == "kubebuilder:validation:Required" && ignoresRequired:
			continue
		case definition.Name == "structType" && definition.Target == markers.DescribesType && v.before("v0.9.1"):
			continue
		case definition.Name == "k8s:required" && v.before("v0.23.0"):
			// It did not yet forbid an empty value.
			definition = markers.Must(markers.MakeDefinition(definition.Name, definition.Target, struct{}{}))
		}
		// Register has no way to fail.
		_ = known.Register(definition)
	}
	collector.Registry = known
	if v.before("v0.22.0") {
		for _, root := range roots {
			hideOmitZero(root)
		}
	}
}

// defaultProtocols does what the releases that did not read "+default" did in its place. An API server refuses a list of ports without it.
// The library's table is global, so the entry asks each parser which markers it reads.
var defaultProtocols = sync.OnceFunc(func() {
	crd.KnownPackages["k8s.io/api/core/v1"] = func(parser *crd.Parser, pkg *loader.Package) {
		if parser.Collector.Lookup("+default", markers.DescribesField) == nil {
			protocol := crd.TypeIdent{Name: "Protocol", Package: pkg}
			parser.Schemata[protocol] = apiextensionsv1.JSONSchemaProps{Type: "string", Default: &apiextensionsv1.JSON{Raw: []byte(`"TCP"`)}}
		}
		parser.AddPackage(pkg)
	}
})

func anyOptionalByDefault(all *markers.Registry, roots []*loader.Package) bool {
	// A collector keeps what it has read, so this is not the one that generates.
	collector := &markers.Collector{Registry: all}
	return slices.ContainsFunc(roots, func(root *loader.Package) bool {
		// Generating reports a marker that is wrong.
		values, _ := markers.PackageMarkers(collector, root)
		return values.Get("kubebuilder:validation:Optional") != nil
	})
}

// hideOmitZero takes that option out of the parsed tags, since it did not always make a field optional.
func hideOmitZero(pkg *loader.Package) {
	pkg.NeedSyntax()
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			if field, ok := node.(*ast.Field); ok && field.Tag != nil {
				field.Tag.Value = strings.ReplaceAll(field.Tag.Value, ",omitzero", "")
			}
		}
	}
}
