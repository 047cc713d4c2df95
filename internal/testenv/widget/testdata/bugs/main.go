// An operator with planted bugs, each beside its innocent twin. A Widget's name says which it gets. It stands
// in for one written with controller-runtime, whose queue, back-off and log lines it copies, so that it builds in a moment.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"
)

const (
	group = "example.test"
	// mended gives each bug its twin's behaviour.
	mended = false
)

var twins = map[string]string{
	"loop": "timer", "panic": "talk", "crash": "talk", "prune": "blank", "stuck": "slow", "fail": "flaky", "secret": "talk", "child": "talk",
}

type widget struct {
	Metadata struct{ Name, Namespace, UID, DeletionTimestamp string }
	Spec     struct{ Size int }
}

// worker reconciles one Widget.
type worker struct {
	api      client
	latest   atomic.Pointer[widget]
	wake     chan struct{}
	attempts int
}

func main() {
	health := flag.String("health-probe-bind-address", ":8081", "where probes are answered")
	flag.Bool("leader-elect", false, "take part in leader election")
	flag.String("config", "", "a settings file")
	flag.Parse()
	api := connect()
	http.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	go func() { log.Fatal(http.ListenAndServe(*health, nil)) }()
	resp, err := api.send("GET", "/apis/"+group+"/v1/widgets?watch=true&resourceVersion=0", "")
	if err != nil {
		log.Fatal(err)
	}
	workers := map[string]*worker{}
	for events := json.NewDecoder(resp.Body); ; {
		var e struct {
			Type   string
			Object widget
		}
		if err := events.Decode(&e); err != nil {
			log.Fatal(err)
		}
		w := workers[e.Object.Metadata.UID]
		if w == nil {
			w = &worker{api: api, wake: make(chan struct{}, 1)}
			workers[e.Object.Metadata.UID] = w
			go w.work()
		}
		w.latest.Store(&e.Object)
		if e.Type == "DELETED" {
			w.latest.Store(nil)
		}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func (w *worker) work() {
	var retry <-chan time.Time
	for failures := 0; ; {
		select {
		case <-w.wake:
		case <-retry:
		}
		o := w.latest.Load()
		if o == nil {
			return
		}
		if err := w.recovering(o); err != nil {
			logEntry(o, "error", "Reconciler error", "error", err.Error())
			retry = time.After(5 * time.Millisecond << failures)
			failures++
		} else {
			retry, failures = nil, 0
		}
	}
}

func (w *worker) recovering(o *widget) (err error) {
	defer func() {
		if value := recover(); value != nil {
			logEntry(o, "error", "Observed a panic", "panic", fmt.Sprint(value), "stacktrace", string(debug.Stack()))
			err = fmt.Errorf("panic: %v [recovered]", value)
		}
	}()
	return w.reconcile(o)
}

func (w *worker) reconcile(o *widget) error {
	name, namespace := o.Metadata.Name, o.Metadata.Namespace
	path := "/apis/" + group + "/v1/namespaces/" + namespace + "/widgets/" + name
	status := func(fields string) error { return w.api.do("PATCH", path+"/status", `{"status":{`+fields+`}}`, nil) }
	behaviour, _, _ := strings.Cut(name, "-")
	if mended && twins[behaviour] != "" {
		behaviour = twins[behaviour]
	}
	w.attempts++
	switch behaviour {
	case "loop":
		return status(fmt.Sprintf(`"seen":"%d"`, time.Now().UnixNano()))
	case "timer":
		time.Sleep(300 * time.Millisecond)
		return status(fmt.Sprintf(`"seen":"tick %d"`, w.attempts))
	case "busy":
		if w.attempts < 5 {
			return status(fmt.Sprintf(`"seen":"step %d"`, w.attempts))
		}
	case "panic":
		var labels map[string]string
		labels["size"] = "large" // the recovered panic
	case "crash":
		go func() { panic("it cannot go on") }()
	case "talk":
		fmt.Println("panic: is only a word here")
		logEntry(o, "error", "could not sync the cache, so going on without it", "error", "no cache")
	case "prune":
		return status(`"seen":"done","url":"http://widget"`)
	case "blank":
		return status(`"seen":"done","url":"","template":{"metadata":{"creationTimestamp":null}}`)
	case "stuck", "slow":
		if o.Metadata.DeletionTimestamp == "" {
			break
		}
		if behaviour == "stuck" || w.attempts < 4 {
			return errors.New("the bucket of " + name + " is not empty")
		}
		return w.api.do("PATCH", path, `{"metadata":{"finalizers":null}}`, nil)
	case "fail", "flaky":
		if behaviour == "fail" || w.attempts < 4 {
			return fmt.Errorf("request %d for %s was refused", time.Now().UnixNano(), name)
		}
	case "secret":
		w.create(o, "secrets", `"kind":"Secret","stringData":{"password":"hunter2"}`)
	case "child":
		w.create(o, "configmaps", `"kind":"ConfigMap"`)
	case "lock":
		// This is the operator's own, as for leader election, and belongs to no Widget.
		_, _ = w.api.send("POST", "/api/v1/namespaces/"+namespace+"/configmaps", `{"metadata":{"name":"lock"}}`)
	}
	return status(`"seen":"done"`)
}

func (w *worker) create(o *widget, resource, fields string) {
	owner := fmt.Sprintf(`{"apiVersion":"%s/v1","kind":"Widget","name":%q,"uid":%q}`, group, o.Metadata.Name, o.Metadata.UID)
	body := fmt.Sprintf(`{"apiVersion":"v1",%s,"metadata":{"name":%q,"ownerReferences":[%s]}}`, fields, o.Metadata.Name, owner)
	if resp, err := w.api.send("POST", "/api/v1/namespaces/"+o.Metadata.Namespace+"/"+resource, body); err == nil {
		resp.Body.Close()
		logEntry(o, "info", "Asked for a child", "resource", resource)
	}
}

func (c client) send(method, path, body string) (*http.Response, error) {
	req, err := http.NewRequest(method, c.settings["server"]+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if token := c.token(); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return c.http.Do(req)
}

func logEntry(o *widget, level, message string, pairs ...string) {
	entry := map[string]string{
		"level": level, "msg": message, "controller": "widget", "controllerGroup": group, "controllerKind": "Widget",
		"namespace": o.Metadata.Namespace, "name": o.Metadata.Name, "reconcileID": "1",
	}
	for i := 0; i < len(pairs); i += 2 {
		entry[pairs[i]] = pairs[i+1]
	}
	line, _ := json.Marshal(entry)
	fmt.Println(string(line))
}
