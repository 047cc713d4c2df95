package discover

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

// survey lists what in a project may be manifests, without parsing any.
type survey struct {
	charts, kustomizations []string
	// files are those outside charts.
	files []file
	// sources are the Go files.
	sources []string
	visited map[string]bool
}

type file struct {
	path string
	// kinds are those that the text mentions.
	kinds []string
}

func (f file) has(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(f.kinds, kind) })
}

var (
	workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}
	rbacKinds     = []string{"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "ServiceAccount"}
	kindField     = regexp.MustCompile(`kind["']?\s*:\s*["']?([A-Z]\w+)`)
)

func newSurvey(dir string) *survey {
	s := &survey{visited: map[string]bool{}}
	// Links come last, so that a folder is known by its own name where it has one in the project.
	root, _ := filepath.EvalSymlinks(dir)
	links := s.walk(dir)
	for i := 0; i < len(links); i++ {
		// A link to a parent folder would lead into other projects.
		if target, _ := filepath.EvalSymlinks(links[i]); !within(root, target) {
			links = append(links, s.walk(links[i])...)
		}
	}
	return s
}

// walk returns the links to folders that it met.
func (s *survey) walk(dir string) (links []string) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || s.visited[resolved] {
		return nil
	}
	s.visited[resolved] = true
	switch {
	case render.IsChart(dir) && !render.IsOurOutput(dir):
		s.charts = append(s.charts, dir)
		return nil
	case render.IsKustomization(dir):
		s.kustomizations = append(s.kustomizations, dir)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && !render.IsIgnored(path):
			links = append(links, s.walk(path)...)
		case entry.IsDir():
		case entry.Type()&os.ModeSymlink != 0 && render.IsDir(path) && !render.IsIgnored(path):
			links = append(links, path)
		case gobuild.IsSource(entry.Name()):
			s.sources = append(s.sources, path)
		case render.IsManifestFile(path) && render.IsFile(path):
			s.addFile(path)
		}
	}
	return links
}

func (s *survey) addFile(path string) {
	// A file that cannot be read is listed, so that reading it reports why.
	data, err := manifest.ReadFile(path)
	isObject := bytes.Contains(data, []byte("apiVersion")) && bytes.Contains(data, []byte("metadata"))
	if err != nil || isObject && !strings.HasPrefix(strings.ToLower(filepath.Base(path)), "kustomization.") {
		s.files = append(s.files, file{path, kindsIn(data)})
	}
}

func kindsIn(data []byte) (kinds []string) {
	for _, match := range kindField.FindAllSubmatch(data, -1) {
		kinds = appendNew(kinds, string(match[1]))
	}
	return kinds
}

// chartMentions reports whether a chart's own files have one of the kinds, whether or not its values switch them on.
func chartMentions(dir string, kinds ...string) bool {
	found := false
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && render.IsManifestFile(path) && !found {
			data, _ := manifest.ReadFile(path)
			found = file{path, kindsIn(data)}.has(kinds...)
		}
		return nil
	})
	return found
}

var groupDeclaration = regexp.MustCompile(`(?:\+groupName=|GroupName\s*=\s*"|GroupVersion\{\s*Group:\s*")([a-z0-9.-]+)`)

// declaredGroups returns the API groups that Go files define.
func declaredGroups(sources []string) (groups []string) {
	for _, path := range sources {
		data, _ := os.ReadFile(path)
		if !bytes.Contains(data, []byte("roupName")) && !bytes.Contains(data, []byte("GroupVersion{")) {
			continue
		}
		for _, match := range groupDeclaration.FindAllSubmatch(data, -1) {
			groups = appendNew(groups, string(match[1]))
		}
	}
	return groups
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
}
