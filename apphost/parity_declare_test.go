package apphost_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// awkward is a parameter's value that must reach a program as it is.
const awkward = `(A)$(A)$$"x`

// The names are few, so that they collide with each other and with those of references.
var (
	variableNames = []string{"A", "B", "C", "D", "API_HTTP", "services__api__http__0", "ConnectionStrings__api", "BILLING_HTTPS"}
	placeholders  = []string{
		"${apphost:api.http.url}", "${apphost:api.http.host}", "${apphost:api.http.port}",
		"${apphost:billing.https.url}", "${apphost:region}",
	}
	secretPlaceholder = "${apphost:token}"
)

// declarations generates operators and Go apps that all run one program.
type declarations struct {
	t       *testing.T
	app     *apphost.App
	random  *rand.Rand
	program string
}

// declare returns the names of all that runs.
func (d *declarations) declare(env *environments.Environment) []string {
	d.app.AddParameter("region")
	d.app.AddParameter("token").Secret()
	api := d.app.AddGoApp("api", d.program).WithEndpoint(apphost.EndpointSpec{Port: int32(apiPort), Env: "PORT"}).
		WithArgs("--port=$(PORT)").WithConnectionString("at=${apphost:api.http.url};key=" + secretPlaceholder + ";$$")
	billing := d.app.AddExternalService("billing", "https://billing.invalid/a b/$$/${apphost:region}")
	names := []string{"api"}
	for i := range 6 {
		name := fmt.Sprintf("operator-%d", i)
		o := d.app.AddOperator(name, d.program).WithManifests(d.manifests(name)).WithArgs(d.args()...)
		for _, v := range d.variables(d.containerText) {
			o.WithEnv(v.Name, v.Value)
		}
		for _, to := range d.some(api, billing) {
			o.WithReference(to)
		}
		o.RunWithKubernetes(env).PublishAsKubernetesOperator(env)
		names = append(names, name)
	}
	for i := range 3 {
		name := fmt.Sprintf("service-%d", i)
		r := d.app.AddGoApp(name, d.program).WithArgs(d.args()...)
		for _, v := range d.variables(d.containerText) {
			r.WithEnv(v.Name, v.Value)
		}
		for _, to := range d.some(api, billing) {
			r.WithReference(to)
		}
		names = append(names, name)
	}
	return names
}

func (d *declarations) pick(from ...string) string { return from[d.random.IntN(len(from))] }

func (d *declarations) some(all ...*apphost.Resource) []*apphost.Resource {
	return slices.DeleteFunc(all, func(*apphost.Resource) bool { return d.random.IntN(4) == 0 })
}

// text is for a ConfigMap, where a secret is refused.
func (d *declarations) text() string {
	var text strings.Builder
	for range 1 + d.random.IntN(4) {
		name := d.pick(variableNames...)
		text.WriteString(d.pick("x/", "$", "$("+name+")", "$("+name+")", "$$("+name+")", "$(UNSET)", d.pick(placeholders...)))
	}
	return text.String()
}

func (d *declarations) containerText() string {
	return d.pick(d.text(), d.text(), d.text(), secretPlaceholder, d.text()+secretPlaceholder+d.text())
}

// secretText always has a placeholder, since a chart leaves out a Secret's other values.
func (d *declarations) secretText() string {
	return d.text() + d.pick(secretPlaceholder, d.pick(placeholders...))
}

func (d *declarations) variables(value func() string) []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, i := range d.random.Perm(len(variableNames))[:1+d.random.IntN(4)] {
		env = append(env, corev1.EnvVar{Name: variableNames[i], Value: value()})
	}
	return env
}

func (d *declarations) args() []string {
	var args []string
	for range 2 + d.random.IntN(5) {
		args = append(args, d.pick("--one=", "--two=", "--three=", "word")+d.containerText())
	}
	return args
}

// manifests writes a Deployment with a ConfigMap and a Secret, and returns the file.
func (d *declarations) manifests(name string) string {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}
	config := &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{}}
	for _, v := range d.variables(d.text) {
		config.Data[v.Name] = v.Value
	}
	secret := &corev1.Secret{
		ObjectMeta: meta,
		Data:       map[string][]byte{"ENCODED": []byte(d.secretText())},
		StringData: map[string]string{d.pick(variableNames...): d.secretText()},
	}
	local := corev1.LocalObjectReference{Name: name}
	container := corev1.Container{
		Name: "manager", Image: name + ":v1", Command: []string{"/manager", "--first=" + d.containerText()}, Args: d.args(),
		EnvFrom: []corev1.EnvFromSource{
			{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: local}},
			{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: local}},
		},
		Env: append(d.variables(d.containerText), corev1.EnvVar{Name: "KEYED", ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: local, Key: "ENCODED"},
		}}),
	}
	deployment := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{container}},
		},
	}}
	var documents [][]byte
	for _, typed := range []runtime.Object{config, secret, deployment} {
		object, err := manifest.NewObject(typed, name)
		testenv.Must(d.t, err)
		document, err := object.MarshalJSON()
		testenv.Must(d.t, err)
		documents = append(documents, document)
	}
	file := filepath.Join(d.t.TempDir(), "all.yaml")
	testenv.Must(d.t, os.WriteFile(file, bytes.Join(documents, []byte("\n---\n")), 0o644))
	return file
}
