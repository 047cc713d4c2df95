// The simulator stands in for the platform. It keeps resources in memory, runs nothing, and takes one token for every org.
package main

import (
	"crypto/subtle"
	"encoding/json"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

func main() {
	token, port := os.Getenv("API_TOKEN"), os.Getenv("PORT")
	if token == "" || port == "" {
		log.Fatal("set API_TOKEN to the token to accept, and PORT to the port to listen on")
	}
	s := &store{resources: map[platform.Ref]platform.Resource{}, changed: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	for _, scope := range []string{"/org/{org}", "/org/{org}/gvc/{gvc}"} {
		mux.Handle("GET "+scope+"/{kind}", serve(s, token))
		mux.Handle(scope+"/{kind}/{name}", serve(s, token))
	}
	server := http.Server{Addr: net.JoinHostPort(os.Getenv("HOST"), port), Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func serve(s *store, token string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ref := platform.Ref{Org: r.PathValue("org"), GVC: r.PathValue("gvc"), Kind: r.PathValue("kind"), Name: r.PathValue("name")}
		kinds := platform.OrgKinds
		if ref.GVC != "" {
			kinds = platform.GVCKinds
		}
		code, answer := http.StatusMethodNotAllowed, any("use GET, PUT or DELETE")
		switch {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			code, answer = http.StatusUnauthorized, "the token is wrong"
		case !slices.Contains(kinds, ref.Kind):
			code, answer = http.StatusNotFound, "there is no such kind here"
		case r.Header.Get("Upgrade") != "":
			s.stream(ref).ServeHTTP(w, r)
			return
		case r.Method == http.MethodGet:
			code, answer = s.get(ref)
		case r.Method == http.MethodDelete:
			code, answer = s.delete(ref)
		case r.Method == http.MethodPut:
			var resource platform.Resource
			code, answer = http.StatusBadRequest, "send a JSON object of up to 2 MiB"
			if json.NewDecoder(http.MaxBytesReader(w, r.Body, 2<<20)).Decode(&resource) == nil && resource != nil {
				code, answer = s.put(ref, resource)
			}
		}
		if r.Method != http.MethodGet {
			log.Printf("%s %s %d", r.Method, r.URL.EscapedPath(), code)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(answer)
	}
}
