package main

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/handler3"
)

const openAPIRoot = "/openapi/v3"

// listOpenAPIQuickly has the server's first list of its OpenAPI documents leave out their hashes, which only help a client to cache them.
// The aggregator asks for that list before anything is served, and the hashes would cost a sixth of the start. It asks again a second later.
func listOpenAPIQuickly(server *genericserver.GenericAPIServer) {
	var listed atomic.Bool
	next := server.Handler.Director
	server.Handler.Director = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != openAPIRoot || listed.Swap(true) {
			next.ServeHTTP(w, r)
			return
		}
		list := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
		for _, service := range server.Handler.GoRestfulContainer.RegisteredWebServices() {
			name := strings.TrimPrefix(service.RootPath(), "/")
			list.Paths[name] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: path.Join(openAPIRoot, name)}
		}
		_ = json.NewEncoder(w).Encode(list)
	})
}
