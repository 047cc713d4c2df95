package crdlifecycle_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// withFields returns the CRD of things with these fields in its spec.
func (f fixture) withFields(fields string) *definition {
	crd := f.crd("")
	text := "{type: object, properties: {spec: {type: object, properties: {" + fields + "}}}}"
	testenv.Must(f, yaml.UnmarshalStrict([]byte(text), crd.Spec.Versions[0].Schema.OpenAPIV3Schema))
	return crd
}

func (f fixture) store(name, spec string) {
	f.Helper()
	thing := &unstructured.Unstructured{}
	text := fmt.Sprintf("{apiVersion: %s.test/v1, kind: Kthings, metadata: {name: %s}, spec: {%s}}", f.id, name, spec)
	testenv.Must(f, yaml.Unmarshal([]byte(text), thing))
	_, err := f.things().Create(f.Context(), thing, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	testenv.Must(f, err)
}

// check returns a line for each change and effect.
func (f fixture) check(crd *definition) (lines []string) {
	f.Helper()
	changes, err := crdlifecycle.CheckSchemas(f.Context(), f.config, []*definition{crd})
	testenv.Must(f, err)
	for _, change := range changes {
		line := strings.TrimSpace(change.Version + " " + change.Field)
		for _, impact := range change.Impacts {
			line += fmt.Sprintf(" %s:%d", impact.Effect, impact.Objects.Total)
		}
		lines = append(lines, line)
	}
	return lines
}

func (f fixture) expect(crd *definition, want ...string) {
	f.Helper()
	if got := f.check(crd); !slices.Equal(got, want) {
		f.Errorf("got %q, want %q", got, want)
	}
}

func objectOf(fields string, more ...string) string {
	return "{type: object, properties: {" + fields + "}, " + strings.Join(more, ", ") + "}"
}

const (
	integer, text = "{type: integer}", "{type: string}"
	ab            = "a: " + integer + ", b: " + integer
	freeForm      = "x-kubernetes-preserve-unknown-fields: true"
	embedded      = "x-kubernetes-embedded-resource: true"
)

func listOf(item string, more ...string) string {
	return "{type: array, maxItems: 9, items: " + item + ", " + strings.Join(more, ", ") + "}"
}

func mapOf(value string) string { return "{type: object, additionalProperties: " + value + "}" }

// fieldChanges are made one at a time, each to the field of its name. An empty want is a change that must not be reported.
var fieldChanges = []struct{ name, before, after, value, want string }{
	{"described", integer, "{type: integer, description: new}", "1", ""},
	{"added", objectOf("a: " + integer), objectOf(ab), "{a: 1}", ""},
	{"relaxed", "{type: string, enum: [a], maxLength: 1, pattern: a}", "{type: string, maxLength: 2, nullable: true}", "a", ""},
	{"defaulted", objectOf("a: " + integer), objectOf("a: "+integer+", b: {type: integer, default: 1}", "required: [b]"), "{a: 1}", ""},
	{"named", objectOf("", freeForm), objectOf("a: "+integer, freeForm), "{a: 1, z: 2}", ""},
	{"unused", objectOf(ab), objectOf("a: " + integer), "{a: 1}", ".b"},
	{"removed", objectOf(ab), objectOf("a: " + integer), "{b: 1}", ".b loses-field:1"},
	{"inList", listOf(objectOf(ab)), listOf(objectOf("a: " + integer)), "[{b: 1}, {b: 2}]", "[*].b loses-field:1"},
	{"inMap", mapOf(listOf(objectOf(ab))), mapOf(listOf(objectOf("a: " + integer))), "{k.l: [{b: 1}]}", ".*[*].b loses-field:1"},
	{"closed", objectOf("", freeForm), objectOf(ab), "{a: 1, z: 2}", " loses-field:1"},
	{"resource", objectOf(ab, embedded), objectOf("a: "+integer, embedded), "{apiVersion: v1, kind: A, b: 1}", ".b loses-field:1"},
	{"nulled", "{type: string, nullable: true}", text, "null", " loses-field:1"},
	{"retyped", integer, text, "1", " undecodable:1"},
	{"retypedList", listOf(integer), listOf(text), "[1]", "[*] undecodable:1"},
	{"misnamed", objectOf("", freeForm), objectOf("a: "+text, freeForm), "{a: 1}", ".a undecodable:1"},
	{"timed", text, "{type: string, format: date-time}", "noon", " undecodable:1"},
	{"required", objectOf(ab), objectOf(ab, "required: [b]"), "{a: 1}", ".b not-updatable:1"},
	{"ruled", objectOf(ab), objectOf(ab, "x-kubernetes-validations: [{rule: 'has(self.b)'}]"), "{a: 1}", " not-updatable:1"},
	{"rising", integer, "{type: integer, x-kubernetes-validations: [{rule: 'self > oldSelf'}]}", "1", " not-updatable:1"},
	{"frozen", integer, "{type: integer, x-kubernetes-validations: [{rule: 'self == oldSelf'}]}", "1", " "},
	{"capped", integer, "{type: integer, maximum: 5}", "9", " ratcheted:1"},
	{"bounded", integer, "{type: integer, x-kubernetes-validations: [{rule: 'self < 5'}]}", "9", " ratcheted:1"},
	{"fewer", "{type: string, enum: [a, b]}", "{type: string, enum: [a]}", "b", " ratcheted:1"},
	{"unique", listOf(integer), listOf(integer, "x-kubernetes-list-type: set"), "[1, 1]", " ratcheted:1"},
}

func TestEachKindOfChangeHasItsEffect(t *testing.T) {
	f := newFixture(t)
	var before, values []string
	for _, c := range fieldChanges {
		before, values = append(before, c.name+": "+c.before), append(values, c.name+": "+c.value)
	}
	f.install(f.withFields(strings.Join(before, ", ")))
	f.store("full", strings.Join(values, ", "))
	f.store("empty", "")
	for i, c := range fieldChanges {
		after := slices.Clone(before)
		after[i] = c.name + ": " + c.after
		var want []string
		if c.want != "" {
			want = []string{strings.TrimSpace("v1 spec." + c.name + c.want)}
		}
		f.expect(f.withFields(strings.Join(after, ", ")), want...)
	}
}

func TestTheServerAgreesOnWhatCanBeUpdated(t *testing.T) {
	f := newFixture(t)
	f.install(f.withFields("size: " + integer + ", other: " + integer + ", part: " + objectOf(ab)))
	f.store("one", "size: 9, part: {a: 1}")
	next := f.withFields("size: {type: integer, maximum: 5}, other: " + integer + ", part: " + objectOf(ab, "required: [b]"))
	f.expect(next, "v1 spec.part.b not-updatable:1", "v1 spec.size ratcheted:1")

	f.apply(f.session(), crdlifecycle.Persistent, next)
	edit := func(spec string) error {
		dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := f.things().Patch(f.Context(), "one", types.MergePatchType, []byte(`{"spec":`+spec+`}`), dryRun)
		return err
	}
	testenv.Eventually(t, "the new schema to hold", func() error {
		if edit(`{"part":{"a":2}}`) == nil {
			return errors.New("the edit is accepted")
		}
		return nil
	})
	testenv.Must(t, edit(`{"other":1}`))

	// What was wrong before is not the next change's doing.
	f.expect(f.withFields("size: {type: integer, maximum: 5}, part: "+objectOf(ab, "required: [b]")), "v1 spec.other")
}

func TestChangesOfVersions(t *testing.T) {
	f := newFixture(t)
	twoVersions := func(v1, v2 string) *definition {
		crd := f.withFields(v1)
		second := f.withFields(v2).Spec.Versions[0]
		second.Name, second.Storage = "v2", false
		crd.Spec.Versions = append(crd.Spec.Versions, second)
		return crd
	}
	f.install(twoVersions(ab, ab))
	f.store("one", "b: 1")

	f.expect(twoVersions(ab, "a: "+integer), "v2 spec.b loses-field:1")
	f.expect(f.withFields(ab), "v2")

	moved := twoVersions(ab, ab)
	moved.Spec.Versions[0].Storage, moved.Spec.Versions[1].Storage = false, true
	f.expect(moved)
	moved.Spec.Versions[1].Name, moved.Spec.Versions[1].Schema = "v3", f.withFields("a: " + integer).Spec.Versions[0].Schema
	f.expect(moved, "v2", "v3 spec.b loses-field:1")

	closed := twoVersions(ab, ab)
	closed.Spec.Versions[0].Served, closed.Spec.Versions[1].Served = false, false
	f.expect(closed, "v1", "v2", " not-updatable:1")

	rescoped := twoVersions(ab, ab)
	rescoped.Spec.Scope = apiextensionsv1.ClusterScoped
	_, err := crdlifecycle.CheckSchemas(t.Context(), f.config, []*definition{rescoped})
	testenv.ErrorContains(t, err, "scope and kind cannot change")

	hooked := twoVersions(ab, ab)
	webhook := &apiextensionsv1.WebhookConversion{
		ConversionReviewVersions: []string{"v1"}, ClientConfig: &apiextensionsv1.WebhookClientConfig{URL: ptr.To(downWebhook(t))},
	}
	hooked.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: webhook}
	f.apply(f.session(), crdlifecycle.Persistent, hooked)
	hooked.Spec.Versions[1].Schema = f.withFields("b: " + integer).Spec.Versions[0].Schema
	testenv.Eventually(t, "conversion to fail", func() error {
		if got := f.check(hooked); !slices.Equal(got, []string{"v2 spec.a", "v2 unchecked:1"}) {
			return fmt.Errorf("got %q", got)
		}
		return nil
	})
}

// downWebhook returns the address of a server whose certificate the API server does not trust.
func downWebhook(t *testing.T) string {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

// noObjects is a user who may read CRDs, and not their objects.
type noObjects struct{ http.RoundTripper }

func (n noObjects) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasSuffix(req.URL.Path, "/things") {
		req = req.Clone(req.Context())
		req.Header.Set("Impersonate-User", "nobody")
	}
	return n.RoundTripper.RoundTrip(req)
}

func TestObjectsAreListedOnlyWhenNeededAndMustThenBeReadable(t *testing.T) {
	f := newFixture(t)
	f.install(f.withFields(ab))
	f.config = rest.CopyConfig(f.config)
	f.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return noObjects{next} })
	f.expect(f.withFields(ab))
	f.expect(f.withFields(ab + ", c: " + text))
	_, err := crdlifecycle.CheckSchemas(t.Context(), f.config, []*definition{f.withFields("a: " + integer)})
	testenv.ErrorContains(t, err, "cannot be read in version v1", "forbidden", "list things in all namespaces")
}

func TestValidateAgreesWithTheServer(t *testing.T) {
	f := newFixture(t)
	for fields, want := range map[string]string{
		"a: {type: integer, x-kubernetes-validations: [{rule: 'self > 0'}]}":      "",
		"a: {type: integer, x-kubernetes-validations: [{rule: 'self.nope > 0'}]}": "validations[0].rule: compilation failed",
		"a: {description: untyped}":        "spec.versions[*].schema.openAPIV3Schema.properties[spec].properties[a].type",
		"a: {type: integer, default: one}": "properties[a].default",
	} {
		crd := f.withFields(fields)
		crd.Status.StoredVersions = []string{"stale"}
		_, refused := f.crds.Create(t.Context(), crd, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		err := crdlifecycle.Validate(t.Context(), crd)
		if (err == nil) != (refused == nil) || (err == nil) != (want == "") {
			t.Errorf("%s: Validate says %v, and the server %v", fields, err, refused)
		} else if err != nil {
			testenv.ErrorContains(t, err, want)
		}
	}
}
