package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"
)

// object has the fields of every kind that the operator works with.
type object struct {
	APIVersion string            `json:"apiVersion,omitempty"`
	Kind       string            `json:"kind,omitempty"`
	Metadata   metadata          `json:"metadata"`
	Data       map[string]string `json:"data,omitempty"`
	StringData map[string]string `json:"stringData,omitempty"`
	Spec       map[string]any    `json:"spec,omitempty"`
	Status     map[string]any    `json:"status,omitempty"`
}

type metadata struct {
	Name              string              `json:"name,omitempty"`
	GenerateName      string              `json:"generateName,omitempty"`
	Namespace         string              `json:"namespace,omitempty"`
	UID               string              `json:"uid,omitempty"`
	ResourceVersion   string              `json:"resourceVersion,omitempty"`
	DeletionTimestamp string              `json:"deletionTimestamp,omitempty"`
	Labels            map[string]string   `json:"labels,omitempty"`
	Annotations       map[string]string   `json:"annotations,omitempty"`
	Finalizers        []string            `json:"finalizers"`
	Owners            []map[string]string `json:"ownerReferences,omitempty"`
}

// refusal is an HTTP status.
type refusal int

func (r refusal) Error() string { return fmt.Sprint("the server answered ", int(r)) }

func (c client) send(method, path string, body any) (*http.Response, error) {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	req, _ := http.NewRequest(method, c.settings["server"]+path, bytes.NewReader(data))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+c.token())
	resp, err := c.http.Do(req)
	if err == nil && resp.StatusCode >= 300 {
		resp.Body.Close()
		return nil, refusal(resp.StatusCode)
	}
	return resp, err
}

func call[T any](api client, method, path string, body any) (answer T, err error) {
	resp, err := api.send(method, path, body)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	return answer, json.NewDecoder(resp.Body).Decode(&answer)
}

// queue stands in for controller-runtime: it has a cache that watches fill, one worker, and a back-off.
type queue struct {
	api client
	// cache has each object's JSON, under its kind, namespace and name.
	cache sync.Map
	due   chan string
}

func (q *queue) watch(path string) {
	resp, err := q.api.send("GET", path+"?watch=true", nil)
	if err != nil {
		log.Fatal(err)
	}
	for events := json.NewDecoder(resp.Body); ; {
		var e struct {
			Type   string
			Object json.RawMessage
		}
		var o object
		if err := events.Decode(&e); err != nil || json.Unmarshal(e.Object, &o) != nil {
			log.Fatal(err)
		}
		key := o.Kind + "/" + o.Metadata.Namespace + "/" + o.Metadata.Name
		q.cache.Store(key, e.Object)
		if e.Type == "DELETED" {
			q.cache.Delete(key)
		}
		if o.Kind == "Widget" {
			q.due <- key
		} else if owner := o.Metadata.Labels["widget"]; owner != "" {
			q.due <- "Widget/" + o.Metadata.Namespace + "/" + owner
		}
	}
}

func (q *queue) after(delay time.Duration, w object) {
	time.AfterFunc(delay, func() { q.due <- "Widget/" + w.Metadata.Namespace + "/" + w.Metadata.Name })
}

func (q *queue) work(firstRetry time.Duration, reconcile func(object) error) {
	failures := map[string]int{}
	for key := range q.due {
		var w object
		if data, found := q.cache.Load(key); !found || json.Unmarshal(data.(json.RawMessage), &w) != nil {
			continue
		}
		err := reconcile(w)
		if err == nil {
			delete(failures, key)
			continue
		}
		if err != refusal(http.StatusConflict) {
			fmt.Printf(`{"level":"error","msg":"Reconciler error","controllerGroup":%q,"controllerKind":"Widget","namespace":%q,"name":%q,"error":%q}`+"\n",
				group, w.Metadata.Namespace, w.Metadata.Name, err)
		}
		q.after(firstRetry<<min(failures[key], 12), w)
		failures[key]++
	}
}
