package about

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
)

// Infer returns what a project says of itself, and the places that say it. It reads only what is committed, and no git remote,
// so every clone gives the same. The inputs are the files and folders of the project's manifests.
func Infer(dir string, inputs []string) (found model.Metadata, places []string) {
	take := func(path string, m model.Metadata) {
		found = Merge(found, usable(m))
		if rel, err := filepath.Rel(dir, path); err == nil {
			places = append(places, filepath.ToSlash(rel))
		}
	}
	var chart chartFile
	if path := ownChart(dir, inputs); decode(path, &chart) {
		take(path, chart.metadata())
	}
	var base csvBase
	if path := only(dir, "config/manifests/bases", ".clusterserviceversion.yaml"); decode(path, &base) {
		m := base.metadata()
		take(path, m)
		// Of two icons, only an embedded one serves both a chart and a bundle.
		found.Icon = cmp.Or(usable(m).Icon, found.Icon)
	}
	if repository := hostedModule.FindString(gobuild.ModulePath(dir)); repository != "" {
		link := "https://" + repository
		take(filepath.Join(gobuild.ModuleRoot(dir), "go.mod"),
			model.Metadata{Home: link, Sources: []string{link}, Provider: strings.Split(repository, "/")[1]})
	}
	return found, places
}

var (
	hostedModule  = regexp.MustCompile(`^(github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/[^/]+/[^/]+`)
	oldestVersion = regexp.MustCompile(`^>=\s*v?(\d+\.\d+(\.\d+)?)(-0)?$`)
)

// usable leaves out what Check would refuse, and the stand-ins that operator-sdk scaffolds.
func usable(m model.Metadata) model.Metadata {
	badLink := func(link string) bool { return !isWebURL(link) || strings.HasSuffix(link, ".domain") }
	if badLink(m.Home) {
		m.Home = ""
	}
	m.Sources = slices.DeleteFunc(m.Sources, badLink)
	m.Maintainers = slices.DeleteFunc(m.Maintainers, func(text string) bool {
		parsed, err := ParseMaintainer(text)
		return err != nil || parsed.Email == "your@email.com"
	})
	if _, _, embedded := IconData(m.Icon); !embedded && !isWebURL(m.Icon) {
		m.Icon = ""
	}
	if m.Provider == "Provider Name" {
		m.Provider = ""
	}
	if !slices.Contains(capabilities, m.Capabilities) {
		m.Capabilities = ""
	}
	m.MinKubeVersion = KubeVersion(m.MinKubeVersion)
	return m
}

// ownChart returns the Chart.yaml that the manifests were rendered from, or else the only one in the usual places.
func ownChart(dir string, inputs []string) string {
	var rendered []string
	for _, input := range inputs {
		if filepath.Base(input) != "Chart.yaml" {
			input = filepath.Join(input, "Chart.yaml")
		}
		if _, err := os.Stat(input); err == nil {
			rendered = append(rendered, input)
		}
	}
	if len(rendered) > 0 {
		// A subchart's path is longer.
		return slices.MinFunc(rendered, func(a, b string) int { return len(a) - len(b) })
	}
	return only(dir, "charts/*", "Chart.yaml")
}

// only returns the one file in the folders that has the ending, or "".
func only(dir, folders, ending string) string {
	matches := glob(dir, folders+"/*"+ending)
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

func decode(path string, into any) bool {
	text, err := manifest.ReadFile(path)
	return err == nil && manifest.CheckAliases(text, path) == nil && yaml.Unmarshal(text, into) == nil
}

func spell(maintainers []Maintainer) (texts []string) {
	for _, m := range maintainers {
		if m.Email != "" {
			m.Name += " <" + m.Email + ">"
		}
		texts = append(texts, m.Name)
	}
	return texts
}

type chartFile struct {
	Description, Home, Icon, KubeVersion string
	Sources, Keywords                    []string
	Maintainers                          []Maintainer
	Annotations                          map[string]string
}

func (c chartFile) metadata() model.Metadata {
	m := model.Metadata{
		Description: strings.TrimSpace(c.Description), Home: c.Home, Icon: c.Icon, Sources: c.Sources, Keywords: c.Keywords,
		Maintainers: spell(c.Maintainers),
		License:     c.Annotations["artifacthub.io/license"], Capabilities: c.Annotations["artifacthub.io/operatorCapabilities"],
	}
	if match := oldestVersion.FindStringSubmatch(c.KubeVersion); match != nil {
		m.MinKubeVersion = match[1]
	}
	return m
}

// csvBase is the part of a ClusterServiceVersion that operator-sdk leaves to the maintainer.
type csvBase struct {
	Metadata struct{ Annotations map[string]string }
	Spec     struct {
		DisplayName, MinKubeVersion string
		Keywords                    []string
		Maintainers                 []Maintainer
		Provider                    struct{ Name string }
		Icon                        []struct{ Base64data, Mediatype string }
		Links                       []struct{ URL string }
	}
}

func (c csvBase) metadata() model.Metadata {
	notes := c.Metadata.Annotations
	m := model.Metadata{
		DisplayName: c.Spec.DisplayName, Description: strings.TrimSpace(notes["description"]), Sources: []string{notes["repository"]},
		Maintainers: spell(c.Spec.Maintainers), Provider: c.Spec.Provider.Name, Keywords: c.Spec.Keywords,
		Capabilities: notes["capabilities"], MinKubeVersion: c.Spec.MinKubeVersion,
	}
	for category := range strings.FieldsFuncSeq(notes["categories"], func(r rune) bool { return r == ',' }) {
		m.Categories = append(m.Categories, strings.TrimSpace(category))
	}
	if len(c.Spec.Icon) > 0 {
		m.Icon = dataURL(c.Spec.Icon[0].Mediatype, strings.Join(strings.Fields(c.Spec.Icon[0].Base64data), ""))
	}
	if len(c.Spec.Links) > 0 {
		m.Home = c.Spec.Links[0].URL
	}
	return m
}
