package aks

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"golang.org/x/mod/module"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/gobuild"
)

// projectTag tells apart projects whose AppHosts have the same module path, and so the same owner. It is a stored format.
const projectTag = "operatorhost-project-v1"

// project is a hash of the path of each operator's module. Two that have one in common are the same, so operators may come and go.
type project []string

func projectOf(req environments.Request) project {
	modules := req.Modules
	if root := gobuild.ModuleRoot(req.Dir); len(modules) == 0 && root != "" {
		modules = []string{gobuild.ModulePath(filepath.Dir(root))}
	}
	var p project
	for _, name := range modules {
		if unversioned, _, _ := module.SplitPathVersion(name); unversioned != "" {
			p = append(p, hash(unversioned)[:10])
		}
	}
	slices.Sort(p)
	p = slices.Compact(p)
	// A tag's value has at most 256 characters.
	return p[:min(len(p), 23)]
}

func (p project) String() string { return strings.Join(p, "-") }

// excludes reports whether the tags name another project.
func (p project) excludes(tags map[string]*string) bool {
	tagged := ptr.Deref(tags[projectTag], "")
	if tagged == "" || len(p) == 0 {
		return false
	}
	return !slices.ContainsFunc(strings.Split(tagged, "-"), func(id string) bool { return slices.Contains(p, id) })
}

// unproven reports whether what has our owner's tag may yet be another project's:
// it names no project, and the AppHost's module has a path, such as operator-apphost, that anybody's may have.
func (s *session) unproven(tags map[string]*string) bool {
	host, _, _ := strings.Cut(gobuild.ModulePath(s.req.Dir), "/")
	return tags[projectTag] == nil && len(s.project) > 0 && !strings.Contains(host, ".")
}

// scope has no leading slash, since the SDK adds one.
func (s *session) scope(group, kind, name string) string {
	return path.Join("subscriptions", s.subscription, "resourceGroups", group, "providers", kind, name)
}

func (s *session) tagCommand(scope string) string {
	return fmt.Sprintf("az tag update --operation merge --resource-id '/%s' --tags %s=%s", scope, projectTag, s.project)
}

// anotherProjects is the error for a resource that has our owner's tag and is not ours.
func (s *session) anotherProjects(scope string) error {
	return fmt.Errorf("%q belongs to another project whose AppHost's module is also called %s, and is left alone: "+
		"give this AppHost's go.mod a module path of its own, which gives it its own cluster.\n"+
		"If it is this project's after all, as when the operator's module was renamed, run: %s",
		path.Base(scope), gobuild.ModulePath(s.req.Dir), s.tagCommand(scope))
}

// tagProject records that a resource is this project's, and leaves its other tags.
func (s *session) tagProject(ctx context.Context, scope string) error {
	poller, err := s.tagger.BeginUpdateAtScope(ctx, scope, armresources.TagsPatchResource{
		Operation:  new(armresources.TagsPatchOperationMerge),
		Properties: &armresources.Tags{Tags: map[string]*string{projectTag: new(s.project.String())}},
	}, nil)
	_, err = finish(ctx, s, poller, err)
	return err
}
