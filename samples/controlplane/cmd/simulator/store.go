package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

// store's methods return an HTTP status and a body. A stored resource is replaced, never changed.
type store struct {
	mu        sync.Mutex
	resources map[platform.Ref]platform.Resource
	// changed is closed and replaced on each write.
	changed chan struct{}
}

func gvcOf(ref platform.Ref) platform.Ref {
	return platform.Ref{Org: ref.Org, Kind: "gvc", Name: ref.GVC}
}

func (s *store) get(ref platform.Ref) (int, any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ref.Name != "" {
		if s.resources[ref] == nil {
			return http.StatusNotFound, "there is no such resource"
		}
		return http.StatusOK, s.view(ref)
	}
	items := []platform.Resource{}
	for _, each := range slices.SortedFunc(maps.Keys(s.resources), func(a, b platform.Ref) int { return cmp.Compare(a.Name, b.Name) }) {
		if ref.Name = each.Name; each == ref {
			items = append(items, s.view(ref))
		}
	}
	return http.StatusOK, platform.Resource{"items": items}
}

func (s *store) put(ref platform.Ref, resource platform.Resource) (int, any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ref.GVC != "" && s.resources[gvcOf(ref)] == nil {
		return http.StatusBadRequest, fmt.Sprintf("gvc %s does not exist", ref.GVC)
	}
	if ref.Kind == "workload" && len(specOf(resource).Containers) == 0 {
		return http.StatusBadRequest, "spec.containers must list a container"
	}
	version, _ := s.resources[ref]["version"].(int)
	resource["kind"], resource["name"], resource["version"] = ref.Kind, ref.Name, version+1
	resource["id"] = cmp.Or(s.resources[ref]["id"], any(rand.Text()))
	s.resources[ref] = resource
	s.notify()
	return http.StatusOK, s.view(ref)
}

func (s *store) delete(ref platform.Ref) (int, any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resources[ref] == nil {
		return http.StatusNotFound, "there is no such resource"
	}
	for each := range s.resources {
		if gvcOf(each) == ref {
			return http.StatusConflict, "the gvc is not empty: delete what is in it first"
		}
	}
	delete(s.resources, ref)
	s.notify()
	return http.StatusNoContent, nil
}

func (s *store) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// view adds the status. A workload is ready once it runs somewhere.
func (s *store) view(ref platform.Ref) platform.Resource {
	resource := maps.Clone(s.resources[ref])
	if ref.Kind == "workload" {
		resource["status"] = map[string]any{"ready": len(s.parts(ref)) > 0, "endpoint": fmt.Sprintf("https://%s.%s.example", ref.Name, ref.GVC)}
	}
	return resource
}
