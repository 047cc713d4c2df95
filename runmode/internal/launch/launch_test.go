package launch

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/project/program"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

func TestParseHelp(t *testing.T) {
	got := parseHelp(`Usage of manager:
  -health-probe-bind-address string
    	Where probes are answered. (default ":8081")
  -store string
    	The address that the store binds to.
  -leader-elect
    	Enable leader election, unlike
    	-imaginary does.
  -v	verbose
Flags:
  -c, --config string   a file (default "/etc/op.yaml")
      --dry-run         only look
      --web.listen-address=":9090"  where to listen
`)
	want := Help{
		"health-probe-bind-address": {Default: ":8081"}, "leader-elect": {Bool: true}, "v": {Bool: true}, "store": {Listens: true},
		"config": {Default: "/etc/op.yaml"}, "dry-run": {Bool: true}, "web.listen-address": {Default: ":9090", Listens: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

const objects = `
apiVersion: v1
kind: ConfigMap
metadata: {name: conf}
data: {a: one, b: two}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  op.yaml: |
    apiVersion: config.op.test/v1
    kind: Configuration
    # Mine.
    leaderElection: {leaderElect: true}
    limits: {port: 5000}
  operand.yaml: "metrics: {port: 9187}"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: op, namespace: ns}
spec:
  template:
    metadata: {labels: {tier: gold}}
    spec:
      volumes:
      - {name: conf, configMap: {name: conf}}
      - {name: settings, configMap: {name: settings}}
      - {name: shared, emptyDir: {}}
      - {name: cert, secret: {secretName: serving-cert}}
      containers:
      - name: manager
`

func TestDerive(t *testing.T) {
	for name, c := range map[string]struct {
		container string
		in        Input
		// ROOT is the private folder, and <8081> the port that 8081 moved to.
		args, env string
		files     map[string]string
	}{
		"no flag that the program may not have": {container: `args: [--x]`, args: "--x"},
		"listed flags": {
			in:   Input{Help: Help{"kubeconfig": {}, "leader-elect": {Bool: true}, "metrics-addr": {Default: ":8080"}, "redis": {Default: "localhost:6379"}}},
			args: "--kubeconfig=KUBECONFIG --leader-elect=false --metrics-addr=127.0.0.1:<8080>",
		},
		"passed flags keep their shape": {
			container: `{command: [/m, serve], args: [-enable-leader-election, --listen, "0.0.0.0:80", --leader-election-id=x, --, rest]}`,
			in:        Input{Help: Help{"kubeconfig": {}}},
			args:      "serve -enable-leader-election=false --listen 127.0.0.1:<80> --leader-election-id=x --kubeconfig=KUBECONFIG -- rest",
		},
		"the AppHost wins": {
			container: `{args: ["--listen=:80", --level, info], env: [{name: A, valueFrom: {secretKeyRef: {name: absent, key: k}}}, {name: B, value: $(A)}]}`,
			in:        Input{Args: []string{"--listen=:90", "--level=debug"}, Env: []corev1.EnvVar{{Name: "A", Value: "mine"}}},
			args:      "--listen=:90 --level=debug", env: "A=mine B=mine",
		},
		"env": {
			container: `{args: ["$(NS)/$$(NS)/$(NOPE)/$"], resources: {limits: {memory: 1Gi, cpu: 500m}}, envFrom: [{prefix: C_, configMapRef: {name: conf}}], env: [
				{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}},
				{name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}},
				{name: MEM, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}},
				{name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}},
				{name: MAYBE, valueFrom: {secretKeyRef: {name: absent, key: k, optional: true}}},
				{name: LEADER_ELECTION, value: "true"}]}`,
			args: "ns/$(NS)/$(NOPE)/$", env: "C_a=one C_b=two NS=ns TIER=gold MEM=1024 CPU=1 LEADER_ELECTION=false",
		},
		"mounts": {
			container: `{args: [--dir=/etc/op, --other=/etc/opx], volumeMounts: [{name: conf, mountPath: /etc/op/}, {name: conf, mountPath: /b.yaml, subPath: b}]}`,
			in:        Input{Help: Help{"config": {Default: "/b.yaml"}}},
			args:      "--dir=ROOT/etc/op --other=/etc/opx --config=ROOT/b.yaml", files: map[string]string{"etc/op/a": "one", "b.yaml": "two"},
		},
		"a listener needs evidence besides its value": {
			container: `{ports: [{containerPort: 8080}, {containerPort: 7000}], args: [--metrics-bind-address=:8080, --report=8080, --db-port=8080, --port=7000,
				--redis=:6379, "--api-addr=localhost:7000", --webhook-service-port=443, --sidecar-metrics-port=9187, --health-port=70000, --store=:9090,
				--metrics-scrape-port=9100, "--webhook-endpoint=localhost:81"]}`,
			in: Input{Help: Help{"store": {Listens: true}, "limit": {Default: "1048576"}}},
			args: "--metrics-bind-address=127.0.0.1:<8080> --report=8080 --db-port=8080 --port=<7000> --redis=:6379 --api-addr=localhost:7000 " +
				"--webhook-service-port=443 --sidecar-metrics-port=9187 --health-port=70000 --store=127.0.0.1:<9090> --metrics-scrape-port=9100 --webhook-endpoint=localhost:81",
		},
		"only a switch is switched": {
			container: `{args: [--leader-election, lease-name], env: [{name: LEADER_ELECTION, value: my-lease}, {name: DISABLE_LEADER_ELECTION, value: "false"}]}`,
			args:      "--leader-election lease-name", env: "LEADER_ELECTION=my-lease DISABLE_LEADER_ELECTION=true",
		},
		"a key that is not the server's stays": {
			container: `{args: [--key=/etc/op/app.pem, --webhook-client-cert=/c.crt], volumeMounts: [{name: conf, mountPath: /etc/op}]}`,
			in:        Input{Webhooks: true, WebhookPorts: []int32{9443}},
			args:      "--key=ROOT/etc/op/app.pem --webhook-client-cert=/c.crt", files: map[string]string{"etc/op/app.pem": ""},
		},
		"the image's arguments and variables": {
			container: `{args: [--x], env: [{name: A, value: pod}]}`,
			in:        Input{Layout: program.Layout{Args: []string{"serve"}, DefaultArgs: []string{"--y"}, Env: []corev1.EnvVar{{Name: "A", Value: "image"}, {Name: "B", Value: "image"}}}},
			args:      "serve --x", env: "A=pod B=image",
		},
		"certificate by flag": {
			in:    Input{Webhooks: true, WebhookPorts: []int32{9443}, Help: Help{"webhook-cert-path": {}, "webhook-port": {Default: "9443"}}},
			args:  "--webhook-cert-path=ROOT/tmp/k8s-webhook-server/serving-certs --webhook-port=<9443>",
			files: map[string]string{"tmp/k8s-webhook-server/serving-certs/tls.key": "KEY"},
		},
		"certificate by env, under other names": {
			container: `{volumeMounts: [{name: cert, mountPath: /c}], env: [{name: WEBHOOK_PORT, value: "443"},
				{name: TLS_CERT_DIR, value: /c}, {name: TLS_CERT_NAME, value: cert.pem}, {name: TLS_KEY_NAME, value: key.pem}]}`,
			in:    Input{Webhooks: true, WebhookPorts: []int32{443}},
			env:   "WEBHOOK_PORT=<443> TLS_CERT_DIR=ROOT/c TLS_CERT_NAME=cert.pem TLS_KEY_NAME=key.pem",
			files: map[string]string{"c/cert.pem": "CERT", "c/key.pem": "KEY", "c/tls.crt": "CERT", "c/apiserver.key": "KEY"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(t, c.in, c.container)
			plan, err := Derive(t.Context(), in)
			testenv.Must(t, err)
			names := []string{in.Root, "ROOT"}
			for port, local := range plan.Ports {
				names = append(names, strconv.Itoa(local), "<"+strconv.Itoa(int(port))+">")
			}
			show := strings.NewReplacer(names...).Replace
			if got := show(strings.Join(plan.Args, " ")); got != c.args {
				t.Errorf("args %q, want %q", got, c.args)
			}
			if got, want := show(strings.Join(plan.Env, " ")), strings.TrimSpace(c.env+" KUBECONFIG=KUBECONFIG TMPDIR=ROOT/tmp"); got != want {
				t.Errorf("env %q, want %q", got, want)
			}
			for name, want := range c.files {
				if got, err := os.ReadFile(filepath.Join(in.Root, name)); string(got) != want {
					t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
				}
			}
		})
	}
}

func TestMissingSecretIsNamed(t *testing.T) {
	_, err := Derive(t.Context(), input(t, Input{}, `env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: api, key: k}}}]`))
	testenv.ErrorContains(t, err, "TOKEN", "Secret ns/api", "runmode.WithEnv")
}

func input(t *testing.T, in Input, container string) Input {
	if !strings.HasPrefix(container, "{") {
		container = "{" + container + "}"
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "m.yaml")
	testenv.Must(t, os.WriteFile(file, []byte(objects+"        <<: "+strings.ReplaceAll(container, "\n\t\t\t\t", " ")), 0o600))
	var err error
	in.Project, err = project.Load(t.Context(), model.Source{Name: "op", Dir: dir, Manifests: []string{file}})
	testenv.Must(t, err)
	in.Root, in.Kubeconfig, in.Ports = t.TempDir(), "KUBECONFIG", NewPorts(newPool(t))
	in.Certificate = certs.Pair{Cert: []byte("CERT"), Key: []byte("KEY")}
	in.Cluster = func(context.Context, string, string) (map[string][]byte, error) { return nil, nil }
	return in
}

func newPool(t *testing.T) *port.Pool {
	pool := &port.Pool{}
	t.Cleanup(pool.Close)
	return pool
}
