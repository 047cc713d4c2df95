package main

import (
	"encoding/json"
	"fmt"
	"io"
	"path"

	"golang.org/x/net/websocket"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

// spec has the few fields, of any kind, that the simulator understands.
type spec struct {
	Type            string
	Containers      []struct{ Name, Image string }
	DefaultOptions  struct{ Suspend bool }
	StaticPlacement struct{ LocationLinks []string }
	InitialCapacity int
}

func specOf(resource platform.Resource) (s spec) {
	text, _ := json.Marshal(resource["spec"])
	_ = json.Unmarshal(text, &s) // A field of another type counts as unset.
	return s
}

// parts makes up what a workload or a volume set would have in each location of its GVC.
func (s *store) parts(ref platform.Ref) []platform.Part {
	parts, own := []platform.Part{}, specOf(s.resources[ref])
	if s.resources[ref] == nil || own.DefaultOptions.Suspend {
		return parts
	}
	add := func(kind, name, field string, value any) {
		parts = append(parts, platform.Part{Kind: kind, Name: name, Status: map[string]any{"ready": true, field: value}})
	}
	for _, link := range specOf(s.resources[gvcOf(ref)]).StaticPlacement.LocationLinks {
		location, version := path.Base(link), s.resources[ref]["version"]
		if ref.Kind == "volumeset" {
			add("volumesetstatuslocation", location, "location", location)
			add("persistentvolumestatus", "0."+location, "capacity", own.InitialCapacity)
			continue
		}
		add("deployment", location, "location", location)
		add("deploymentversion", fmt.Sprintf("v%d.%s", version, location), "version", version)
		for _, container := range own.Containers {
			add("containerstatus", container.Name+"."+location, "image", container.Image)
		}
		if own.Type == "cron" {
			add("jobexecutionstatus", "latest."+location, "result", "successful")
		}
	}
	return parts
}

// stream sends a resource's parts at once, and again after each write.
func (s *store) stream(ref platform.Ref) websocket.Handler {
	return func(conn *websocket.Conn) {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			_, _ = io.Copy(io.Discard, conn)
		}()
		for {
			s.mu.Lock()
			parts, changed := s.parts(ref), s.changed
			s.mu.Unlock()
			if websocket.JSON.Send(conn, parts) != nil {
				return
			}
			select {
			case <-changed:
			case <-closed:
				return
			}
		}
	}
}
