// The simulator stands in for the back end. It keeps templates in memory, and provisions nothing:
// every cluster is the one that WORKLOAD_KUBECONFIG leads to.
package main

import (
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/operatorhost/operatorhost/samples/omni/internal/omni"
)

func main() {
	logf.SetLogger(zap.New())
	s := &simulator{key: os.Getenv("SERVICE_ACCOUNT_KEY"), workload: os.Getenv("WORKLOAD_KUBECONFIG"), clusters: map[string]omni.Cluster{}}
	if s.key == "" {
		log.Fatal("set SERVICE_ACCOUNT_KEY to the key that clients must send")
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /charts/index.yaml", serveIndex)
	mux.HandleFunc("GET /charts/greeting/{version}", serveChart)
	mux.Handle("GET /v1/ping", s.api(func(*http.Request) (any, error) { return "pong", nil }))
	mux.Handle("GET /v1/clusters/{name}", s.api(s.get))
	mux.Handle("PUT /v1/clusters/{name}", s.api(s.put))
	mux.Handle("DELETE /v1/clusters/{name}", s.api(s.delete))
	mux.Handle("POST /v1/clusters/{name}/kubeconfig", s.api(s.kubeconfig))
	server := http.Server{Addr: net.JoinHostPort(os.Getenv("HOST"), os.Getenv("PORT")), Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

type simulator struct {
	key, workload string

	mu       sync.Mutex
	clusters map[string]omni.Cluster
}

// api checks the key, and serves one call at a time.
func (s *simulator) api(call func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.key)) != 1 {
			http.Error(w, "wrong key", http.StatusUnauthorized)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		out, err := call(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(out)
	}
}

func (s *simulator) get(r *http.Request) (any, error) {
	cluster, ok := s.clusters[r.PathValue("name")]
	if !ok {
		return nil, fmt.Errorf("there is no cluster %q: sync its template first", r.PathValue("name"))
	}
	return cluster, nil
}

// put has a new cluster running by its second sync.
func (s *simulator) put(r *http.Request) (any, error) {
	var cluster omni.Cluster
	if err := json.NewDecoder(r.Body).Decode(&cluster); err != nil {
		return nil, err
	}
	name := r.PathValue("name")
	cluster.Phase = omni.Running
	if _, ok := s.clusters[name]; !ok {
		cluster.Phase = "ScalingUp"
		log.Printf("created cluster %s", name)
	}
	s.clusters[name] = cluster
	return cluster, nil
}

func (s *simulator) delete(r *http.Request) (any, error) {
	delete(s.clusters, r.PathValue("name"))
	log.Printf("deleted cluster %s, destroyMachines=%s", r.PathValue("name"), r.FormValue("destroyMachines"))
	return nil, nil
}
