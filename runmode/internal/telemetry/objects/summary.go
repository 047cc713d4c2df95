package objects

import (
	"cmp"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"
)

// Tone is what a condition, or a whole object, says of its health. It is empty where that is nothing.
type Tone string

// The tones.
const (
	Good Tone = "good"
	Warn Tone = "warn"
	Bad  Tone = "bad"
)

// Weight is greater the more a tone needs attention.
func (t Tone) Weight() int {
	switch t {
	case Bad:
		return 2
	case Warn:
		return 1
	}
	return 0
}

// Summary is a custom resource in a list. Times are in milliseconds since 1970.
type Summary struct {
	Kind       string      `json:"kind"`
	Namespace  string      `json:"namespace"`
	Name       string      `json:"name"`
	UID        string      `json:"id"`
	Created    int64       `json:"created"`
	Deleting   bool        `json:"deleting"`
	Finalizers []string    `json:"finalizers"`
	Conditions []Condition `json:"conditions"`
	Columns    []Column    `json:"columns"`
	// Tone is the worst of the conditions' and the columns'.
	Tone Tone `json:"tone"`
	// searched is all that a search looks in, in lower case.
	searched string
}

// Condition is an entry of status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Since   string `json:"since"`
	// Stale says that it describes an earlier generation.
	Stale bool `json:"stale"`
	Tone  Tone `json:"tone"`
}

// Column is what one of the CRD's printer columns shows of an object. Wide ones are those of "kubectl get -o wide".
type Column struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value string `json:"value"`
	Wide  bool   `json:"wide,omitempty"`
	Tone  Tone   `json:"tone,omitempty"`
}

// Contains reports whether a text, in lower case, is in the object's name, conditions or columns.
func (s *Summary) Contains(text string) bool { return strings.Contains(s.searched, text) }

var (
	// For a negative type, True is the bad news. A neutral one is neither.
	negative = regexp.MustCompile(`Degraded|Stalled|Fail|Error|Pressure|Unavailable|Unhealthy|Invalid|^Not[A-Z]`)
	neutral  = regexp.MustCompile(`Progressing|Reconciling|Suspended|Paused|Pending|Deleting|Terminating|Upgrading|Updating|Issuing`)
	// statePath finds the fields that kinds without conditions have in their place.
	statePath = regexp.MustCompile(`^\.status\.(phase|state|status|health)$`)
	badState  = regexp.MustCompile(`(?i)fail|error|degraded|unhealthy|invalid|not ?ready`)
)

func (c Condition) tone() Tone {
	switch {
	case c.Status != "True" && c.Status != "False":
		return Warn
	case !neutral.MatchString(c.Type) && (c.Status == "True") == negative.MatchString(c.Type):
		return Bad
	case c.Stale:
		return Warn
	case neutral.MatchString(c.Type):
		return ""
	}
	return Good
}

// summarizer is for one version of a CRD. It is not safe for concurrent use.
type summarizer struct{ columns []printerColumn }

type printerColumn struct {
	apiextensionsv1.CustomResourceColumnDefinition
	path *jsonpath.JSONPath
	// implied says that the CRD does not declare it, so it shows only where it has a value.
	implied bool
}

func newSummarizer(declared []apiextensionsv1.CustomResourceColumnDefinition) summarizer {
	var s summarizer
	// The page has a column for the age.
	covered := map[string]bool{".metadata.creationTimestamp": true}
	add := func(column apiextensionsv1.CustomResourceColumnDefinition, implied bool) {
		path := jsonpath.New(column.Name).AllowMissingKeys(true)
		if !covered[column.JSONPath] && path.Parse("{"+column.JSONPath+"}") == nil {
			covered[column.JSONPath] = true
			s.columns = append(s.columns, printerColumn{column, path, implied})
		}
	}
	for _, column := range declared {
		add(column, false)
	}
	add(apiextensionsv1.CustomResourceColumnDefinition{Name: "Phase", Type: "string", JSONPath: ".status.phase"}, true)
	add(apiextensionsv1.CustomResourceColumnDefinition{Name: "State", Type: "string", JSONPath: ".status.state"}, true)
	return s
}

func (z summarizer) summarize(o *unstructured.Unstructured) *Summary {
	s := &Summary{
		Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), UID: string(o.GetUID()), Created: o.GetCreationTimestamp().UnixMilli(),
		Deleting: o.GetDeletionTimestamp() != nil, Finalizers: append([]string{}, o.GetFinalizers()...),
		Conditions: conditionsOf(o), Columns: z.columnsOf(o),
	}
	searched := []string{s.Kind + "/" + s.Name, s.Namespace + "/" + s.Name}
	note := func(tone Tone, texts ...string) {
		searched = append(searched, texts...)
		if tone.Weight() > s.Tone.Weight() {
			s.Tone = tone
		}
	}
	if s.Deleting {
		note(Warn, "Terminating")
	}
	for _, c := range s.Conditions {
		note(c.Tone, c.Type+"="+c.Status, c.Reason, c.Message)
		if c.Stale {
			note(Warn, "Stale")
		}
	}
	for _, c := range s.Columns {
		note(c.Tone, c.Value)
	}
	s.searched = strings.ToLower(strings.Join(searched, "\n"))
	return s
}

func conditionsOf(o *unstructured.Unstructured) []Condition {
	conditions := []Condition{}
	ofStatus, _, _ := unstructured.NestedInt64(o.Object, "status", "observedGeneration")
	items, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			continue
		}
		text := func(key string) string { value, _ := fields[key].(string); return value }
		own, _ := fields["observedGeneration"].(int64)
		observed := cmp.Or(own, ofStatus)
		c := Condition{
			Type: text("type"), Status: text("status"), Reason: text("reason"), Message: text("message"), Since: text("lastTransitionTime"),
			Stale: observed > 0 && observed < o.GetGeneration(),
		}
		c.Tone = c.tone()
		conditions = append(conditions, c)
	}
	return conditions
}

func (z summarizer) columnsOf(o *unstructured.Unstructured) []Column {
	columns := []Column{}
	for _, c := range z.columns {
		var value strings.Builder
		// As for kubectl, a path that does not fit the object gives an empty cell.
		_ = c.path.Execute(&value, o.Object)
		column := Column{Name: c.Name, Type: c.Type, Value: value.String(), Wide: c.Priority > 0}
		notReady := c.JSONPath == ".status.ready" && column.Value == "false"
		if notReady || statePath.MatchString(c.JSONPath) && badState.MatchString(column.Value) {
			column.Tone = Bad
		}
		if !c.implied || column.Value != "" {
			columns = append(columns, column)
		}
	}
	return columns
}
