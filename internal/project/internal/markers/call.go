package markers

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/webhook"
)

// call is one run of controller-gen.
type call struct {
	generators []generator
	paths      []string
}

type generator struct {
	genall.Generator
	name string
	// dir is where its manifests go. Code goes next to its package.
	dir string
}

// options understands controller-gen's command line.
var options = sync.OnceValue(func() *markers.Registry {
	registry := &markers.Registry{}
	define := func(name string, value any) {
		// Register has no way to fail.
		_ = registry.Register(markers.Must(markers.MakeDefinition(name, markers.DescribesPackage, value)))
	}
	define("paths", genall.InputPaths(nil))
	prefixes := []string{"output:"}
	for name, g := range map[string]genall.Generator{
		"crd": crd.Generator{}, "rbac": rbac.Generator{}, "webhook": webhook.Generator{}, "object": deepcopy.Generator{},
	} {
		define(name, g)
		prefixes = append(prefixes, "output:"+name+":")
	}
	for _, prefix := range prefixes {
		define(prefix+"dir", genall.OutputToDirectory(""))
		define(prefix+"artifacts", genall.OutputArtifacts{})
	}
	return registry
})

func parseCall(args []string) (call, error) {
	var c call
	outputs := map[string]genall.OutputRule{} // by generator, with the default under ""
	for _, arg := range args {
		arg = strings.TrimPrefix(arg, "+")
		// This generator of the stock scaffold can only write to disk, and no manifest depends on it.
		if strings.HasPrefix(strings.TrimPrefix(arg, "output:"), "applyconfiguration") {
			continue
		}
		definition := options().Lookup("+"+arg, markers.DescribesPackage)
		if definition == nil {
			return call{}, fmt.Errorf("the option %s", arg)
		}
		value, err := definition.Parse("+" + arg)
		if err != nil {
			return call{}, fmt.Errorf("the option %s: %w", arg, err)
		}
		switch value := value.(type) {
		case genall.Generator:
			c.generators = append(c.generators, generator{Generator: value, name: definition.Name})
		case genall.OutputRule:
			parts := strings.Split(definition.Name, ":")
			outputs[strings.Join(parts[1:len(parts)-1], "")] = value
		case genall.InputPaths:
			c.paths = append(c.paths, value...)
		}
	}
	if len(c.paths) == 0 {
		c.paths = []string{"."}
	}
	for i, g := range c.generators {
		output := outputs[g.name]
		if output == nil {
			output = outputs[""]
		}
		dir, codeElsewhere := filepath.Join("config", g.name), false
		switch output := output.(type) {
		case genall.OutputToDirectory:
			dir, codeElsewhere = string(output), true
		case genall.OutputArtifacts:
			dir, codeElsewhere = string(output.Config), output.Code != ""
		}
		if g.name == "object" && codeElsewhere {
			return call{}, fmt.Errorf("code that goes to %s", dir)
		}
		c.generators[i].dir = dir
	}
	return c, nil
}

// reads reports whether the call's paths include a package of the project in dir.
func (c call) reads(dir string, pkg sourcePackage) bool {
	return slices.ContainsFunc(c.paths, func(pattern string) bool {
		name := pkg.importPath
		if strings.HasPrefix(pattern, ".") {
			name = filepath.ToSlash(relative(dir, pkg.dir))
		}
		if parent, tree := strings.CutSuffix(path.Clean(pattern), "..."); tree {
			return strings.HasPrefix(name+"/", parent)
		}
		return name == path.Clean(pattern)
	})
}
