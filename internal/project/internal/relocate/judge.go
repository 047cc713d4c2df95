package relocate

import (
	"regexp"
	"strings"
)

type verdict int

const (
	unrelated verdict = iota
	doubtful
	follows
)

// mention is the namespace's name within a string.
type mention struct {
	before, after string
	place
}

// lookBack bounds the search for the key of a value in a long text.
const lookBack = 400

var (
	// namespaceKey is the name of a setting that holds namespaces.
	namespaceKey = regexp.MustCompile(`(?i)namespaces?([-_.]?(names?|list|override|to[-_]?watch))?$|(^|[-_.])ns$|^-n$|` +
		`namespaceObject\.metadata\.name$|kubernetes\.io/metadata\.name$`)
	// foreignKey is about a namespace of something other than Kubernetes.
	foreignKey = regexp.MustCompile(`(?i)(metrics?|statsd|prometheus|vault|containerd|cloudwatch|temporal)[-_.]?namespace`)
	// ownKey is about where the operator itself is.
	ownKey       = regexp.MustCompile(`(?i)^-*namespace$|(pod|my|operator|controller|manager|election|lease|service|webhook|release)[-_.]?(ns|namespace)$`)
	selectorText = regexp.MustCompile(`(?i)(selector|label)[^\n]*$`)
	// identityKey is about something that is only called as the namespace is.
	identityKey = regexp.MustCompile(`(?i)(^|[-_.])(id|name|prefix|bucket|class)$`)
	imageKey    = regexp.MustCompile(`(?i)image|repository|registry`)

	// assignment finds the key of a value, or of a list that it is in, in YAML, JSON, TOML, CEL, PromQL or a shell's command.
	assignment = regexp.MustCompile(`(?:([\w./-]+)["'\]]*(?:[ \t]*(?:[=!][=~]|=|:-?)|\s+in\b)[ \t]*|(?:^|\s)(--?[\w.-]+)[ \t]+)` +
		`(?:[\[(]?\s*(?:["']?[\w-]+["']?\s*[,|]\s*)*|(?:\s*\n\s*-[ \t]+\S+)*\s*\n\s*-[ \t]+)["']?$`)
	listStart = regexp.MustCompile(`^([\w-]+[, ] ?)*$`)
	// valueStart and valueEnd surround a value that stands by itself, as a word of a sentence or a part of a path does not.
	valueStart = regexp.MustCompile(`(^|[=,\[("'|]|:[ \t]|:-|(^|\s)-[ \t]|(^|\s)--?[\w.-]+[ \t])\s*$`)
	valueEnd   = regexp.MustCompile(`^([ \t]*($|[\r\n,\])}"'|;#&])|[ \t]+-)`)
	wordEnd    = regexp.MustCompile(`^($|[^./:@])`)

	accountStart = regexp.MustCompile(`system:serviceaccounts?:$`)
	accountName  = regexp.MustCompile(`^:([a-z0-9][a-z0-9.-]*)`)
	apiPath      = regexp.MustCompile(`(/namespaces|spiffe://[^/]+/ns)/$`)
	lastLabel    = regexp.MustCompile(`([A-Za-z0-9-]*)\.$`)
	clusterHost  = regexp.MustCompile(`^\.(svc|pod)($|[^\w-])`)
	furtherLabel = regexp.MustCompile(`^\.\w`)
	// objectName is the rest of NAMESPACE/NAME, which no tag and no further part of a path follows.
	objectName = regexp.MustCompile(`^/([a-z0-9][a-z0-9.-]*)($|[\s,\])}"';])`)
)

func (f *facts) judge(m mention) verdict {
	m.before = m.before[max(0, len(m.before)-lookBack):]
	whole := m.before == "" && m.after == ""
	switch {
	case m.role == opaque:
		return unrelated
	case m.role == label:
		return pick(whole && namespaceKey.MatchString(m.key), doubtful, unrelated)
	case m.role == namespaceName && whole, m.role == qualifiedName && m.before == "" && strings.HasPrefix(m.after, "/"):
		return follows
	case accountStart.MatchString(m.before):
		name := accountName.FindStringSubmatch(m.after)
		return pick(!f.shared || name != nil && f.accounts[name[1]], follows, doubtful)
	case strings.HasSuffix(m.before, "."):
		return f.judgeHost(m)
	case m.role == otherName || m.role == hostName:
		return unrelated
	case apiPath.MatchString(m.before):
		return pick(f.shared, doubtful, follows)
	}
	return f.judgeValue(m)
}

// judgeHost is for NAME.NAMESPACE, which may also be an API group or a part of a domain.
func (f *facts) judgeHost(m mention) verdict {
	service := lastLabel.FindStringSubmatch(m.before)[1]
	ours := f.services[service] || m.role == hostName
	switch {
	case service == "kubernetes" && f.namespace == "default":
		return unrelated
	case clusterHost.MatchString(m.after):
		// A Service that the manifests do not have may be somebody else's, in a namespace that they share.
		return pick(ours || f.distinctive || strings.HasPrefix(service, f.namespace+"-"), follows, doubtful)
	case furtherLabel.MatchString(m.after), m.role == otherName && !strings.HasSuffix(m.key, "externalName"):
		return unrelated
	case ours && (m.role != hostName || m.after == "" && !strings.Contains(strings.TrimSuffix(m.before, "."), ".")):
		return follows
	}
	return pick(f.distinctive || strings.Contains(m.before, "://") || strings.HasPrefix(m.after, ":"), doubtful, unrelated)
}

// judgeValue goes by the name of the setting, and then by the shape of its value.
func (f *facts) judgeValue(m mention) verdict {
	key := keyOf(m)
	named := namespaceKey.MatchString(key) && !foreignKey.MatchString(key)
	starts := valueStart.MatchString(m.before)
	object := objectName.FindStringSubmatch(m.after)
	switch {
	case named && wordEnd.MatchString(m.after):
		return pick(!f.shared || ownKey.MatchString(key), follows, doubtful)
	case imageKey.MatchString(key):
		return unrelated
	case starts && object != nil:
		return pick(f.distinctive || f.objects[object[1]] && object[1] != f.namespace, follows, doubtful)
	case starts && valueEnd.MatchString(m.after):
		// A selector's term is a label, which does not move.
		isLabel := strings.Contains(key, "/") && m.before != "" || selectorText.MatchString(m.key+" "+m.before)
		return pick(f.distinctive && !isLabel && !foreignKey.MatchString(key) && !identityKey.MatchString(key), follows, doubtful)
	}
	return pick(f.distinctive || named, doubtful, unrelated)
}

// keyOf returns the name of the setting whose value the mention is, or "".
func keyOf(m mention) string {
	if found := assignment.FindStringSubmatch(m.before); found != nil {
		return found[1] + found[2]
	}
	if listStart.MatchString(m.before) {
		return m.key
	}
	return ""
}

func pick(condition bool, then, otherwise verdict) verdict {
	if condition {
		return then
	}
	return otherwise
}
