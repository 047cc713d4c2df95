package apphost_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

var paritySeed = flag.Uint64("parity-seed", 1, "the seed of the declarations in TestProcessesGetWhatTheirPodsGet")

// What may differ between a local process and its pod. The test finds any other difference.
var (
	// Only the process has these. They point it at this machine's folders, cluster and loopback.
	onlyLocal = []string{"APPHOST_NETWORK", "HOME", "HOST", "KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "PWD", "TMPDIR"}
	// Only the pod has these. They carry a secret parameter into longer text.
	onlyInPod = []string{"APPHOST_SECRET_TOKEN"}
	// The process has a loopback address in place of a Service's name, and a free port in place of the declared one.
	apiHost, apiPort = "api." + parityNamespace + ".svc", 18123
)

const parityNamespace = "parity"

// started is what a program was started with.
type started struct {
	Args []string
	Env  map[string]string
}

func TestProcessesGetWhatTheirPodsGet(t *testing.T) {
	t.Parallel()
	h, reports, out := newHost(t), t.TempDir(), t.TempDir()
	d := &declarations{t: t, app: h.App, random: rand.New(rand.NewPCG(*paritySeed, 0)), program: writeReporter(t, reports)}
	names := d.declare(h.shared().WithHelm(environments.Helm{Namespace: parityNamespace}))

	run := h.run("--no-watch", "--no-dashboard", "--param", "region="+awkward, "--param", "token="+awkward+"!")
	local := map[string]started{}
	for _, name := range names {
		local[name] = readReport(t, filepath.Join(reports, name))
	}
	run.mustStop()

	testenv.Must(t, h.execute("publish", "-o", out))
	parameters := map[string]any{"region": awkward, "token": map[string]any{"value": awkward + "!"}}
	cluster := renderChart(t, filepath.Join(out, "dev"), map[string]any{"global": map[string]any{"parameters": parameters}})
	toLocal := strings.NewReplacer(apiHost, "127.0.0.1", strconv.Itoa(apiPort), local["api"].Env["PORT"]).Replace
	for _, name := range names {
		process, pod := local[name], cluster.start(name)
		maps.DeleteFunc(process.Env, func(key, _ string) bool { return slices.Contains(onlyLocal, key) })
		maps.DeleteFunc(pod.Env, func(key, _ string) bool { return slices.Contains(onlyInPod, key) })
		for key, value := range pod.Env {
			pod.Env[key] = toLocal(value)
		}
		for i, arg := range pod.Args {
			pod.Args[i] = toLocal(arg)
		}
		if diff := cmp.Diff(pod, process); diff != "" {
			t.Errorf("%s, with seed %d (-pod +process):\n%s", name, *paritySeed, diff)
		}
	}
}

// writeReporter makes a program that writes what it was started with to a file of its name in reports.
func writeReporter(t *testing.T, reports string) (dir string) {
	dir = t.TempDir()
	source, err := os.ReadFile("testdata/reporter/main.go")
	testenv.Must(t, err)
	source = bytes.Replace(source, []byte(`"REPORTS"`), []byte(strconv.Quote(reports)), 1)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "main.go"), source, 0o644))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/reporter\n\ngo 1.26\n"), 0o644))
	return dir
}

// readReport leaves out the variables that the program inherited from this one.
func readReport(t *testing.T, path string) started {
	var report struct{ Args, Env []string }
	testenv.Eventually(t, path, func() error {
		data, err := os.ReadFile(path)
		return errors.Join(err, json.Unmarshal(data, &report))
	})
	env := map[string]string{}
	for _, variable := range report.Env {
		if !slices.Contains(os.Environ(), variable) {
			name, value, _ := strings.Cut(variable, "=")
			env[name] = value
		}
	}
	return started{Args: report.Args, Env: env}
}

// kubelet starts pods from a rendered chart. It shares no code with the run's launcher.
type kubelet struct {
	t       *testing.T
	objects []*manifest.Object
}

func renderChart(t *testing.T, dir string, values map[string]any) kubelet {
	release, err := helm.Render(testenv.ReadFolder(t, dir), "release", parityNamespace, values)
	testenv.Must(t, err)
	objects, err := manifest.Parse([]byte(release.Manifest), "the chart")
	testenv.Must(t, err)
	return kubelet{t, objects}
}

func rendered[T any](k kubelet, kind, name string) *T {
	i := slices.IndexFunc(k.objects, func(o *manifest.Object) bool { return o.GetKind() == kind && o.GetName() == name })
	if i < 0 {
		k.t.Fatalf("the chart has no %s %s", kind, name)
	}
	typed, err := manifest.As[T](k.objects[i])
	testenv.Must(k.t, err)
	return typed
}

func (k kubelet) secret(name string) map[string]string {
	secret, data := rendered[corev1.Secret](k, "Secret", name), map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	maps.Copy(data, secret.StringData)
	return data
}

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

func (k kubelet) start(deployment string) started {
	c := rendered[appsv1.Deployment](k, "Deployment", deployment).Spec.Template.Spec.Containers[0]
	pod := started{Args: []string{}, Env: map[string]string{}}
	expand := func(text string) string {
		return variableReference.ReplaceAllStringFunc(text, func(match string) string {
			if match == "$$" {
				return "$"
			}
			if value, known := pod.Env[match[2:len(match)-1]]; known {
				return value
			}
			return match
		})
	}
	for _, from := range c.EnvFrom {
		if from.SecretRef != nil {
			maps.Copy(pod.Env, k.secret(from.SecretRef.Name))
		} else {
			maps.Copy(pod.Env, rendered[corev1.ConfigMap](k, "ConfigMap", from.ConfigMapRef.Name).Data)
		}
	}
	for _, v := range c.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			pod.Env[v.Name] = expand(v.Value)
		case from.SecretKeyRef != nil:
			pod.Env[v.Name] = k.secret(from.SecretKeyRef.Name)[from.SecretKeyRef.Key]
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			pod.Env[v.Name] = parityNamespace
		default:
			k.t.Fatalf("the test cannot follow %v", from)
		}
	}
	for _, arg := range slices.Concat(c.Command, c.Args)[min(1, len(c.Command)):] {
		pod.Args = append(pod.Args, expand(arg))
	}
	return pod
}
