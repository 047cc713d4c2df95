// An operator for verify. With no BUG it is correct, and as unsteady as a real one: it makes a password, a random name and a time.
// BUG lists the mistakes to plant, and the habits that are no mistake: "slow", "timer", "leak", "dial" and "idle".
package main

import (
	"crypto/rand"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	group     = "example.test"
	finalizer = group + "/cleanup"
	image     = "server:v1"
	notFound  = refusal(http.StatusNotFound)
)

var started = time.Now()

func has(bug string) bool { return slices.Contains(strings.Split(os.Getenv("BUG"), ","), bug) }

type operator struct {
	*queue
	// remembered has what some bugs keep in memory, by a Widget's UID.
	remembered map[string]string
	notBefore  time.Time
}

func main() {
	health := flag.String("health-probe-bind-address", ":8081", "where probes are answered")
	flag.Bool("leader-elect", false, "take part in leader election")
	flag.String("config", "", "a settings file")
	flag.Parse()
	o := &operator{queue: &queue{api: connect(), due: make(chan string, 1000)}, remembered: map[string]string{}}
	http.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	go func() { log.Fatal(http.ListenAndServe(*health, nil)) }()
	go o.watch("/api/v1/configmaps")
	go o.watch("/apis/" + group + "/v1/widgets")
	o.work(5*time.Millisecond, o.reconcile)
}

func (o *operator) reconcile(w object) error {
	switch {
	case has("idle") || time.Now().Before(o.notBefore):
		return nil
	case w.Metadata.DeletionTimestamp != "":
		return o.finalize(w)
	case !slices.Contains(w.Metadata.Finalizers, finalizer):
		w.Metadata.Finalizers = append(w.Metadata.Finalizers, finalizer)
		_, err := call[object](o.api, "PUT", widgetPath(w), w)
		if err == refusal(http.StatusConflict) {
			// The newer copy is on its way.
			return nil
		}
		return err
	}
	err := o.make(w)
	if err != nil && err != refusal(http.StatusConflict) && has("slow") {
		o.notBefore = time.Now().Add(2 * time.Second)
		o.after(2*time.Second, w)
		return nil
	}
	return err
}

func widgetPath(w object) string {
	return "/apis/" + group + "/v1/namespaces/" + w.Metadata.Namespace + "/widgets/" + w.Metadata.Name
}

func core(w object, resource string) string {
	return "/api/v1/namespaces/" + w.Metadata.Namespace + "/" + resource
}

func child(w object, name string) object {
	owner := map[string]string{"apiVersion": w.APIVersion, "kind": w.Kind, "name": w.Metadata.Name, "uid": w.Metadata.UID}
	return object{Metadata: metadata{Name: name, Labels: map[string]string{"widget": w.Metadata.Name}, Owners: []map[string]string{owner}}}
}

func (o *operator) make(w object) error {
	if config, made := w.Status["config"].(string); made && has("loop") {
		return o.report(w, config)
	}
	secret, err := call[object](o.api, "GET", core(w, "secrets/"+w.Metadata.Name), nil)
	if err == notFound {
		secret = child(w, w.Metadata.Name)
		secret.StringData = map[string]string{"password": rand.Text()}
		secret, err = call[object](o.api, "POST", core(w, "secrets"), secret)
	}
	if err != nil {
		return err
	}
	config, err := o.config(w)
	if err == nil {
		err = o.deploy(w, fmt.Sprintf("%x", sha256.Sum256([]byte(secret.Data["password"]))))
	}
	if err == nil && has("dial") {
		_, err = net.DialTimeout("tcp", "kubernetes.default.svc:1", time.Second)
	}
	if err != nil {
		return err
	}
	return o.report(w, config)
}

// config returns the name of the Widget's one ConfigMap, which the server chooses.
func (o *operator) config(w object) (string, error) {
	list, err := call[struct{ Items []object }](o.api, "GET", core(w, "configmaps?labelSelector=widget="+w.Metadata.Name), nil)
	if err != nil {
		return "", err
	}
	recorded, _ := w.Status["config"].(string)
	known := o.remembered[w.Metadata.UID]
	// The first counts on its memory. The second counts on the status, which is written later, and takes an error to mean that nothing was made.
	if has("duplicate") || has("unrecorded") && recorded == "" {
		list.Items = nil
	}
	if known != "" {
		return known, nil
	}
	if len(list.Items) > 0 {
		return list.Items[0].Metadata.Name, nil
	}
	config := child(w, "")
	config.Metadata.GenerateName, config.Data = w.Metadata.Name+"-", map[string]string{"size": fmt.Sprint(w.Spec["size"])}
	if has("leak") {
		config.Metadata.Owners = nil
	}
	made, err := call[object](o.api, "POST", core(w, "configmaps"), config)
	if err == nil && has("stale") && !o.shows(made) {
		made, err = call[object](o.api, "POST", core(w, "configmaps"), config)
	}
	o.remembered[w.Metadata.UID] = made.Metadata.Name
	return made.Metadata.Name, err
}

// shows gives the cache less time than it may take.
func (o *operator) shows(made object) bool {
	for range 2 {
		time.Sleep(80 * time.Millisecond)
		if _, found := o.cache.Load(made.Kind + "/" + made.Metadata.Namespace + "/" + made.Metadata.Name); found {
			return true
		}
	}
	return false
}

func (o *operator) deploy(w object, checksum string) error {
	if has("roll") {
		checksum = started.Format(time.RFC3339Nano)
	}
	labels := map[string]string{"app": w.Metadata.Name}
	wanted := child(w, w.Metadata.Name)
	wanted.Metadata.Annotations = map[string]string{"checksum": checksum, "image": image}
	wanted.Spec = map[string]any{"selector": map[string]any{"matchLabels": labels}, "template": map[string]any{
		"metadata": map[string]any{"labels": labels, "annotations": map[string]string{"checksum": checksum}},
		"spec":     map[string]any{"containers": []any{map[string]string{"name": "server", "image": image}}},
	}}
	path := "/apis/apps/v1/namespaces/" + w.Metadata.Namespace + "/deployments"
	current, err := call[object](o.api, "GET", path+"/"+w.Metadata.Name, nil)
	switch {
	case err == notFound:
		_, err = call[object](o.api, "POST", path, wanted)
	case err == nil && (current.Metadata.Annotations["checksum"] != checksum || current.Metadata.Annotations["image"] != image):
		_, err = call[object](o.api, "PUT", path+"/"+w.Metadata.Name, wanted)
	}
	return err
}

func (o *operator) report(w object, config string) error {
	ticks, _ := w.Status["ticks"].(float64)
	since, _ := time.Parse(time.RFC3339Nano, fmt.Sprint(w.Status["since"]))
	const period = 400 * time.Millisecond
	tick := has("loop") || has("timer") && time.Since(since) >= period
	if has("timer") && (tick || since.IsZero() || o.remembered["timer"] == "") {
		o.remembered["timer"] = "set"
		o.after(period+period/4, w)
	}
	if w.Status["phase"] == "Ready" && !tick || has("conflict") && o.remembered["reported"] != "" {
		return nil
	}
	o.remembered["reported"] = "yes"
	w.Status = map[string]any{"phase": "Ready", "config": config, "since": time.Now().Format(time.RFC3339Nano), "ticks": ticks + 1}
	_, err := call[object](o.api, "PUT", widgetPath(w)+"/status", w)
	return err
}

func (o *operator) finalize(w object) error {
	if !slices.Contains(w.Metadata.Finalizers, finalizer) || has("delete") {
		return nil
	}
	if has("namespace") {
		// Nothing can be created in a namespace that is being deleted.
		if _, err := call[object](o.api, "POST", core(w, "configmaps"), child(w, "farewell")); err != nil && err != refusal(http.StatusConflict) {
			return err
		}
	}
	if has("half-made") {
		if _, err := call[object](o.api, "GET", core(w, "secrets/"+w.Metadata.Name), nil); err != nil {
			return err
		}
	}
	w.Metadata.Finalizers = slices.DeleteFunc(w.Metadata.Finalizers, func(name string) bool { return name == finalizer })
	_, err := call[object](o.api, "PUT", widgetPath(w), w)
	if err == notFound {
		return nil
	}
	return err
}
