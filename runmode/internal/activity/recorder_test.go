package activity

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// heard counts the edits of each object.
type heard struct{ edits sync.Map }

func (*heard) Called(Call)         {}
func (h *heard) Edited(edit *Step) { h.edits.Store(edit.Object.Name+" "+edit.Version(), true) }

// recorded returns a client whose requests a history records.
func recorded(t *testing.T, contentType string) (kubernetes.Interface, *History, *heard) {
	history, listener := NewHistory(), &heard{}
	proxy, err := apiproxy.Start(context.Background(), apiproxy.Input{
		Config: testenv.Config(t), Observers: []apiproxy.Observer{Recorder{History: history, Listener: listener}.Observe},
	})
	testenv.Must(t, err)
	t.Cleanup(proxy.Close)
	return kubernetes.NewForConfigOrDie(&rest.Config{
		Host: proxy.URL(), BearerToken: proxy.Secret, TLSClientConfig: rest.TLSClientConfig{CAData: proxy.CA}, QPS: -1,
		ContentConfig: rest.ContentConfig{ContentType: contentType},
	}), history, listener
}

func told(h *History, resource, name string) string {
	var text strings.Builder
	pasts, _ := h.Of(schema.GroupResource{Resource: resource}, name)
	for _, step := range pasts[0].Steps {
		diff := step.Diff()
		fmt.Fprintf(&text, "%s %d %v%s%s\n", step.Verb, step.Code, diff.Changes, diff.Why, step.Problem)
	}
	return text.String()
}

var encodings = map[string]string{"json": runtime.ContentTypeJSON, "protobuf": runtime.ContentTypeProtobuf}

func TestAWriteIsComparedWithWhatTheWatchLastSaid(t *testing.T) {
	for name, encoding := range encodings {
		client, history, listener := recorded(t, encoding)
		ctx, maps := t.Context(), client.CoreV1().ConfigMaps("default")
		watch, err := maps.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: "0"})
		testenv.Must(t, err)
		defer watch.Stop()
		// The server compresses an answer of this size.
		large := strings.Repeat("x", 300<<10)
		o := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"a": "1", "large": large}}
		created, err := maps.Create(ctx, o, metav1.CreateOptions{})
		testenv.Must(t, err)
		o.Data["a"] = "drifted"
		drifted, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().ConfigMaps("default").Update(ctx, o, metav1.UpdateOptions{})
		testenv.Must(t, err)
		for _, want := range []*corev1.ConfigMap{created, drifted} {
			if got := (<-watch.ResultChan()).Object.(*corev1.ConfigMap); got.ResourceVersion != want.ResourceVersion || got.Data["large"] != large {
				t.Fatalf("%s: the watch gave version %s, want %s", name, got.ResourceVersion, want.ResourceVersion)
			}
		}
		testenv.Eventually(t, "the drift to be seen", func() error {
			if _, seen := listener.edits.Load(name + " " + drifted.ResourceVersion); !seen {
				return fmt.Errorf("in %s it is not", name)
			}
			return nil
		})
		o.Data["a"] = "1"
		for _, write := range []*corev1.ConfigMap{o, o, created} {
			_, _ = maps.Update(ctx, write, metav1.UpdateOptions{})
		}
		_, _ = maps.Update(ctx, o, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		testenv.Must(t, maps.Delete(ctx, name, metav1.DeleteOptions{}))
		_, got, _ := strings.Cut(told(history, "configmaps", name), "\n")
		testenv.Contains(t, got, "update 200 [~ data.a: \"drifted\" -> \"1\"]\nupdate 200 []nothing changed\nupdate 409 []Operation cannot", "try again\ndelete 200")
	}
}

func TestASecretsDataIsNeverKept(t *testing.T) {
	const password = "hunter2hunter2"
	for name, encoding := range encodings {
		client, history, _ := recorded(t, encoding)
		ctx, secrets := t.Context(), client.CoreV1().Secrets("default")
		watch, err := secrets.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		testenv.Must(t, err)
		defer watch.Stop()
		copies := map[string]string{corev1.LastAppliedConfigAnnotation: password, "example.test/original": password}
		_, err = secrets.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: copies}, StringData: map[string]string{"same": password, "other": password},
		}, metav1.CreateOptions{})
		testenv.Must(t, err)
		for _, patch := range []string{`{"stringData":{"other":"2` + password + `"}}`, `{"data":{"other":"!` + password + `"}}`, `{"data":"` + password + `"}`} {
			_, _ = secrets.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		}
		_, err = secrets.Get(ctx, name, metav1.GetOptions{})
		testenv.Must(t, err)
		_, err = client.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "holds-" + name},
			Data:       map[string]string{"yaml": "kind: Secret\nstringData: {a: " + password + "}", "json": `{"kind":"Secret","a":"` + password + `"}`},
		}, metav1.CreateOptions{})
		testenv.Must(t, err)

		text := told(history, "secrets", name)
		testenv.Contains(t, text, "patch 200 [~ data.other: \"[redacted]\" -> \"[redacted]\"]\npatch 422")
		kept := []byte(text + told(history, "configmaps", "holds-"+name))
		history.mu.Lock()
		for _, r := range history.store.records {
			kept = fmt.Append(kept, string(r.last.data))
			for _, step := range r.steps {
				if step.after != nil {
					kept = append(kept, step.after.data...)
				}
			}
		}
		history.mu.Unlock()
		for _, spelling := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))} {
			if bytes.Contains(kept, []byte(spelling)) {
				t.Errorf("%s: the history has %s:\n%s", name, spelling, kept)
			}
		}
	}
}
