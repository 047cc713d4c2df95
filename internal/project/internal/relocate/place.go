package relocate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// role is what a field is known to hold.
type role int

const (
	// freeText may hold anything: an argument, a variable, a file, an annotation, an expression.
	freeText role = iota
	// namespaceName is a field that Kubernetes reads as a namespace.
	namespaceName
	// qualifiedName is NAMESPACE/NAME.
	qualifiedName
	// hostName is the DNS name of one of the operator's Services.
	hostName
	// otherName is the name of something else. Only a Service's full name or an account's can refer to a namespace there.
	otherName
	// label is a label's value, which a selector somewhere may depend on.
	label
	// opaque is never a reference.
	opaque
)

// place is where a string stands.
type place struct {
	// path has the keys that lead to it.
	path []string
	role role
	// key names the setting whose value it is: a field, a variable, or the flag before it.
	key string
	// item tells it from the others at its path.
	item string
	// fixed says that it must not be changed, so that even a sure reference is only reported.
	fixed bool
}

func (p place) String() string {
	return strings.TrimSpace(strings.TrimPrefix(strings.Join(p.path, "."), "spec.template.spec.") + " " + p.item)
}

const namespaceLabel = "kubernetes.io/metadata.name"

var (
	labelMaps = []string{"labels", "matchLabels", "selector", "nodeSelector"}
	// opaqueKeys hold names from other worlds than that of namespaces, or prose.
	opaqueKeys = []string{
		"apiVersion", "apiGroup", "apiGroups", "group", "kind", "image", "resources", "verbs", "description", "key", "type",
		"mountPath", "subPath", "workingDir", "kubectl.kubernetes.io/default-container", "kubectl.kubernetes.io/last-applied-configuration",
	}
	nameKey  = regexp.MustCompile(`^(name|serviceAccount|resourceNames|path)$|Name$`)
	flagName = regexp.MustCompile(`^--?[A-Za-z][\w.-]*`)
)

// locate describes the string at a path. Holder is the mapping that has the path's last key, and previous the item before it in a list.
func (w *walker) locate(path []string, holder map[string]any, previous, value string) place {
	key, parent := path[len(path)-1], ""
	if len(path) > 1 {
		parent = path[len(path)-2]
	}
	at := place{path: path, key: key}
	switch {
	case slices.Equal(path, []string{"metadata", "namespace"}) && w.pinned:
		at.role = opaque
	case w.object.Is(manifest.Secret) && (path[0] == "data" || path[0] == "stringData"):
		// A chart keeps these out of its templates.
		at.fixed = true
	case path[0] == "data":
	case parent == "env" && key == "value":
		at.key, _ = holder["name"].(string)
		at.item, at.fixed = at.key, slices.Contains(w.Given, at.key+"="+value)
	case key == "args" || key == "command":
		at.key, at.item, at.fixed = "", flagName.FindString(value), slices.Contains(w.Given, value)
		if at.item == "" && flagName.FindString(previous) == previous {
			at.key, at.item = previous, previous
		}
		if key == "command" && previous == "" && !strings.Contains(value, " ") {
			at.role = opaque
		}
	case w.object.Is(manifest.CRD) && path[0] == "spec" && !slices.Contains(path, "conversion"):
		// A schema is the same for every release, and is full of prose.
		at.role, at.fixed = opaque, true
		if w.schemaMayRefer(path, value) {
			at.role, at.path = freeText, []string{"its schema"}
		}
	case key == "values" && holder["key"] == namespaceLabel, key == namespaceLabel:
		at.role = w.selectedNamespace()
	case key == "values" || slices.Contains(labelMaps, parent):
		at.role = label
		if key == "values" {
			at.key, _ = holder["key"].(string)
		}
		if slices.Contains(path, "namespaceSelector") {
			at.key = "namespace"
		}
	default:
		at.role = w.roleOf(path, parent, holder)
	}
	return at
}

// schemaMayRefer reports whether a string of a CRD is a default or a rule that may be about the namespace.
// A common word, such as "default", has to stand where a namespace or a Service would.
func (w *walker) schemaMayRefer(path []string, value string) bool {
	acts := path[len(path)-1] == "rule"
	for i := 1; i < len(path); i++ {
		acts = acts || path[i] == "default" && path[i-1] != "properties"
	}
	text := strings.ToLower(strings.Join(path, ".") + " " + value)
	return acts && (w.known.distinctive || w.Rendered || strings.Contains(text, "namespace") || strings.Contains(text, ".svc"))
}

// selectedNamespace is the role of a namespace that a selector or a list picks out.
func (w *walker) selectedNamespace() role {
	// A webhook exempts its own namespace by name, so that its pod can start. Others may mean a shared one for its own sake.
	if w.known.shared && !w.object.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks) && w.object.GetKind() != "ServiceMonitor" {
		return freeText
	}
	return namespaceName
}

func (w *walker) roleOf(path []string, parent string, holder map[string]any) role {
	key := path[len(path)-1]
	resources, _ := holder["resources"].([]any)
	switch {
	case slices.Equal(path, []string{"metadata", "name"}):
		return opaque
	case key == "namespace" && parent != "annotations":
		return namespaceName
	case key == "namespaces", key == "matchNames" && parent == "namespaceSelector":
		return w.selectedNamespace()
	case key == "resourceNames" && slices.Contains(resources, any("namespaces")):
		if len(resources) > 1 && !w.known.distinctive {
			return freeText
		}
		return w.selectedNamespace()
	case strings.HasPrefix(key, "cert-manager.io/inject-ca-from"):
		return qualifiedName
	case w.object.Is(manifest.Certificate) && (key == "dnsNames" || key == "commonName"), key == "serverName":
		return hostName
	case slices.Contains(opaqueKeys, key):
		return opaque
	case nameKey.MatchString(key) && !namespaceKey.MatchString(key):
		return otherName
	}
	return freeText
}
