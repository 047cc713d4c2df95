package project

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/brief"
)

// takeInstances removes the instances of the operator's own CRDs, which Helm cannot install along with those, and returns them.
func (r *reader) takeInstances(own manifest.Scopes) (instances []*manifest.Object) {
	r.objects = slices.DeleteFunc(r.objects, func(o *manifest.Object) bool {
		_, isInstance := own[o.GroupKind()]
		if isInstance {
			instances = append(instances, o)
		}
		return isInstance
	})
	return instances
}

// keepConfiguration keeps the instances that configure the operator. The others are samples.
func (r *reader) keepConfiguration(p *Project, instances []*manifest.Object, scopes manifest.Scopes) {
	var samples []string
	for _, o := range instances {
		repeated := slices.ContainsFunc(p.Configuration, func(kept *manifest.Object) bool { return kept.String() == o.String() })
		setting := p.settingThatNames(o)
		if setting == "" || repeated {
			samples = append(samples, fmt.Sprintf("%s: %s", o.Source, o))
			continue
		}
		if o.GetNamespace() == "" && scopes.Namespaced(o) {
			o.SetNamespace(p.Namespace)
		}
		p.Configuration = append(p.Configuration, o)
		r.warnf("%s: %s is the operator's configuration, since %s names it. A deploy installs it, and so does the first "+
			"upgrade of the chart. In a run, seed it, and with plain YAML, apply it after its CRD", o.Source, o, setting)
	}
	if len(samples) > 0 {
		r.warnf("%s is left out, as it is an instance of one of the operator's own CRDs", brief.List(samples))
	}
}

var configurationSetting = regexp.MustCompile(`(?i)config|setting`)

// settingThatNames returns the operator's variable or flag that speaks of configuration or of the object's kind, and holds its name.
func (p *Project) settingThatNames(o *manifest.Object) string {
	c := p.Container()
	var settings [][2]string
	for _, v := range c.Env {
		settings = append(settings, [2]string{v.Name, v.Value})
	}
	words := slices.Concat(c.Command, c.Args)
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		if strings.HasPrefix(flag, "-") {
			settings = append(settings, [2]string{flag, value})
		}
	}
	for _, setting := range settings {
		name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(setting[0]))
		speaksOfIt := strings.Contains(name, strings.ToLower(o.GetKind())) ||
			configurationSetting.MatchString(name) && !strings.Contains(name, "configmap") && !strings.HasSuffix(name, "namespace")
		if speaksOfIt && setting[1][strings.Index(setting[1], "/")+1:] == o.GetName() {
			return setting[0]
		}
	}
	return ""
}
