package embedded_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const password = "correct horse battery staple"

func connectTo(t *testing.T, stateDir string, purpose environments.Purpose) (*environments.Cluster, error) {
	return embedded.AddCluster(testenv.Host{}, "dev", embedded.WithPersistentData(), embedded.WithSimulatedNodes()).Provider().
		Connect(t.Context(), environments.Request{Name: "dev", Purpose: purpose, StateDir: stateDir})
}

func clientOf(t *testing.T, cluster *environments.Cluster) *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(must(cluster.RESTConfig())(t))
}

// fillAndWait is the run that is killed. It leaves a webhook that refuses everything, as a dead operator's does.
func fillAndWait(t *testing.T, stateDir string) {
	ctx, create := t.Context(), metav1.CreateOptions{}
	client := clientOf(t, must(connectTo(t, stateDir, environments.ForRun))(t))
	must(client.CoreV1().Secrets("default").Create(ctx, &corev1.Secret{ObjectMeta: named("kept"), StringData: map[string]string{"password": password}}, create))(t)
	must(client.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: named("copy"), Data: map[string]string{"password": password}}, create))(t)
	must(client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: named("dead"),
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "dead.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "default", Name: "absent"}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.OperationAll},
				Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
		}},
	}, create))(t)
	fmt.Println("filled")
	_, _ = io.ReadAll(os.Stdin)
}

func TestPersistentData(t *testing.T) {
	if dir := os.Getenv("TEST_STATE_DIR"); dir != "" {
		fillAndWait(t, dir)
		return
	}
	if config, _ := os.UserConfigDir(); filepath.Base(config) == "Application Support" {
		t.Skip("the configuration folder cannot be moved without the caches")
	}
	testenv.Cluster(t) // builds the program
	config, dir := t.TempDir(), filepath.Join(t.TempDir(), "my state")
	t.Setenv("XDG_CONFIG_HOME", config)
	t.Setenv("AppData", config)
	if _, err := connectTo(t, dir, environments.ForExisting); !errors.Is(err, environments.ErrNoCluster) {
		t.Fatalf("with no data, got %v, want ErrNoCluster", err)
	}

	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), "TEST_STATE_DIR="+dir)
	must(run.StdinPipe())(t)
	stdout := bufio.NewReader(must(run.StdoutPipe())(t))
	testenv.Must(t, run.Start())
	if said, _ := stdout.ReadString('\n'); said != "filled\n" {
		t.Fatalf("the first run said %s%s", said, must(io.ReadAll(stdout))(t))
	}
	_, err := connectTo(t, dir, environments.ForRun)
	testenv.ErrorContains(t, err, "another run is using its data")
	testenv.Must(t, run.Process.Kill())
	_ = run.Wait()

	var certificate []byte
	for _, purpose := range []environments.Purpose{environments.ForExisting, environments.ForRun} {
		cluster := must(connectTo(t, dir, purpose))(t)
		secret := must(clientOf(t, cluster).CoreV1().Secrets("default").Get(t.Context(), "kept", metav1.GetOptions{}))(t)
		fresh := must(cluster.RESTConfig())(t).CAData
		if string(secret.Data["password"]) != password || cluster.Disposable || bytes.Equal(fresh, certificate) {
			t.Errorf("want the Secret in a lasting cluster with new credentials, got %v in %+v", secret, cluster)
		}
		certificate = fresh
		testenv.Must(t, cluster.Close(t.Context()))
	}

	keys := must(filepath.Glob(filepath.Join(config, "operatorhost", "embedded-keys", "*")))(t)
	if len(keys) != 1 {
		t.Fatalf("want one key, got %v", keys)
	}
	key := must(os.ReadFile(keys[0]))(t)
	var stored []byte
	testenv.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			stored = append(stored, must(os.ReadFile(path))(t)...)
		}
		return err
	}))
	if !bytes.Contains(stored, []byte("/secrets/default/kept")) {
		t.Error("the Secret is not in the state folder")
	}
	for _, secret := range [][]byte{[]byte(password), key} {
		if bytes.Contains(stored, secret) || bytes.Contains(stored, base64.StdEncoding.AppendEncode(nil, secret)) {
			t.Errorf("the state folder has %q", secret)
		}
	}

	testenv.Must(t, os.Remove(keys[0]))
	_, err = connectTo(t, dir, environments.ForRun)
	testenv.ErrorContains(t, err, "the key is not in "+keys[0], "to start empty")
	for record, want := range map[string]string{`{"format":2}`: "has format 2", "": "restore it"} {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, "embedded", "cluster.json"), []byte(record), 0o600))
		_, err = connectTo(t, dir, environments.ForRun)
		testenv.ErrorContains(t, err, want)
	}
}
