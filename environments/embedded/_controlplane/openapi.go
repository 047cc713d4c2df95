package main

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/routes"
	"k8s.io/kube-openapi/pkg/handler3"
)

const openAPIV2, openAPIV3 = "/openapi/v2", "/openapi/v3"

// deferOpenAPI has the server of the built-in kinds make its OpenAPI documents when they are first asked for, which spares a third of the start.
// Its configuration must have had SkipOpenAPIInstallation.
func deferOpenAPI(server *genericserver.GenericAPIServer, config *genericserver.Config) {
	handler := server.Handler
	v2, v3 := *config.OpenAPIConfig, *config.OpenAPIV3Config
	// Making a document writes to the definitions, and other servers will be reading these.
	v2.Definitions, v3.Definitions = nil, nil
	installV2 := sync.OnceFunc(func() { routes.OpenAPI{Config: &v2}.InstallV2(handler.GoRestfulContainer, handler.NonGoRestfulMux) })
	installV3 := sync.OnceFunc(func() { routes.OpenAPI{V3Config: &v3}.InstallV3(handler.GoRestfulContainer, handler.NonGoRestfulMux) })

	var listed atomic.Bool
	next := handler.Director
	handler.Director = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		// The aggregator asks for the list before anything is served, and then every second.
		case r.URL.Path == openAPIV3 && !listed.Swap(true):
			_ = json.NewEncoder(w).Encode(listWithoutHashes(handler))
			return
		case strings.HasPrefix(r.URL.Path, openAPIV3):
			installV3()
		case r.URL.Path == openAPIV2:
			installV2()
		}
		next.ServeHTTP(w, r)
	})
}

// listWithoutHashes needs none of the documents that it lists. A hash only helps a client to cache one.
func listWithoutHashes(handler *genericserver.APIServerHandler) handler3.OpenAPIV3Discovery {
	list := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, service := range handler.GoRestfulContainer.RegisteredWebServices() {
		name := strings.TrimPrefix(service.RootPath(), "/")
		list.Paths[name] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: path.Join(openAPIV3, name)}
	}
	return list
}
