// Package platform describes the platform's API, and has a client for it.
package platform

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
)

// The kinds that the platform keeps in an org, and in one of an org's GVCs.
var (
	OrgKinds = []string{
		"agent", "auditctx", "cloudaccount", "domain", "group", "gvc", "ipset", "location", "org", "policy", "secret", "serviceaccount",
	}
	GVCKinds = []string{"identity", "volumeset", "workload"}
)

// Answers that callers act on.
var (
	ErrNotFound = errors.New("404 Not Found")
	ErrConflict = errors.New("409 Conflict")
)

// Resource is a resource as JSON. Its schema is the platform's, so the operator passes it on unread.
type Resource = map[string]any

// Part is a live piece of a resource, such as a workload's deployment in one location.
type Part struct {
	Kind   string         `json:"kind"`
	Name   string         `json:"name"`
	Status map[string]any `json:"status"`
}

// Client is what the operator needs of the platform.
type Client interface {
	Get(ctx context.Context, ref Ref) (Resource, error)
	Put(ctx context.Context, ref Ref, resource Resource) (Resource, error)
	Delete(ctx context.Context, ref Ref) error
	// Watch calls changed with all of a resource's parts, at once and on each change, until the stream ends.
	Watch(ctx context.Context, ref Ref, changed func([]Part)) error
}

// Ref names a resource or, with no Name, a collection.
type Ref struct{ Org, GVC, Kind, Name string }

// Path is where the API serves it.
func (r Ref) Path() string {
	if slices.Contains(GVCKinds, r.Kind) {
		return path.Join("/org", r.Org, "gvc", r.GVC, r.Kind, r.Name)
	}
	return path.Join("/org", r.Org, r.Kind, r.Name)
}

var segment = regexp.MustCompile(`^([a-zA-Z0-9][a-zA-Z0-9._-]*)?$`)

// Validate makes sure that the path is complete, and that no name leads to another resource.
func (r Ref) Validate() error {
	if r.Org == "" {
		return errors.New("the resource has no org: set the top-level field org or, on a Secret, the annotation cpln.io/org")
	}
	if r.GVC == "" && slices.Contains(GVCKinds, r.Kind) {
		return fmt.Errorf("the %s has no gvc: set the top-level field gvc", r.Kind)
	}
	for _, name := range []string{r.Org, r.GVC, r.Kind, r.Name} {
		if !segment.MatchString(name) {
			return fmt.Errorf("%q is not a platform name: use letters and digits, then also dots, hyphens and underscores", name)
		}
	}
	return nil
}
