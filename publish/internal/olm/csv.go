package olm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/about"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// csv has the fields of a ClusterServiceVersion that we fill. OLM's own types would bring controller-runtime into every AppHost.
type csv struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		listing  `json:",inline"`
		Version  string `json:"version"`
		Replaces string `json:"replaces,omitempty"`
		Icon     []icon `json:"icon,omitempty"`
		CRDs     crds   `json:"customresourcedefinitions"`
		Install  struct {
			Strategy string   `json:"strategy"`
			Spec     strategy `json:"spec"`
		} `json:"install"`
		Webhooks      []webhook      `json:"webhookdefinitions,omitempty"`
		RelatedImages []relatedImage `json:"relatedImages,omitempty"`
	} `json:"spec"`

	kinds []about.Kind
}

// listing is the part of a CSV's spec that a catalog repeats.
type listing struct {
	DisplayName    string             `json:"displayName"`
	Description    string             `json:"description"`
	Provider       link               `json:"provider"`
	Links          []link             `json:"links,omitempty"`
	Maintainers    []about.Maintainer `json:"maintainers,omitempty"`
	Keywords       []string           `json:"keywords,omitempty"`
	MinKubeVersion string             `json:"minKubeVersion"`
	InstallModes   []installMode      `json:"installModes"`
}

type link struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

type icon struct {
	Data      string `json:"base64data"`
	MediaType string `json:"mediatype"`
}

type installMode struct {
	Type      string `json:"type"`
	Supported bool   `json:"supported"`
}

type crds struct {
	Owned []ownedCRD `json:"owned,omitempty"`
}

type ownedCRD struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Kind        string `json:"kind"`
	DisplayName string `json:"displayName"`
	Description string `json:"description"`
}

type relatedImage struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

type strategy struct {
	Deployments        []*deployment `json:"deployments"`
	Permissions        []permission  `json:"permissions,omitempty"`
	ClusterPermissions []permission  `json:"clusterPermissions,omitempty"`
}

const skipRange = "olm.skipRange"

// csvName spells a version as an object's name can.
func csvName(pkg string, version *semver.Version) string {
	return pkg + ".v" + strings.ToLower(strings.ReplaceAll(version.String(), "+", "-"))
}

// newCSV returns one that describes the operator, and installs nothing yet.
func newCSV(op *bundle.Operator, namespace string, settings Settings) (*csv, error) {
	c := &csv{TypeMeta: metav1.TypeMeta{APIVersion: "operators.coreos.com/v1alpha1", Kind: "ClusterServiceVersion"}, kinds: about.Kinds(op.Objects)}
	c.Metadata.Name = csvName(op.Name, settings.Version)
	if problems := append(validation.IsValidLabelValue(c.Metadata.Name), validation.IsDNS1123Subdomain(c.Metadata.Name)...); len(problems) > 0 {
		return nil, fmt.Errorf("OLM cannot name it %s: %s: use a shorter or plainer version", c.Metadata.Name, strings.Join(problems, "; "))
	}
	examples, err := json.MarshalIndent(about.Examples(op.Declared, c.kinds), "", "  ")
	if err != nil {
		return nil, err
	}
	m := about.Merge(*cmp.Or(op.Metadata, &model.Metadata{}), model.Metadata{
		DisplayName: op.Name, Description: "The " + op.Name + " operator", Provider: op.Name,
		Capabilities: about.BasicInstall, MinKubeVersion: about.OldestKubernetes(op.Objects),
	})
	notes := map[string]string{
		"alm-examples": string(examples), "capabilities": m.Capabilities, "categories": strings.Join(m.Categories, ","),
		"containerImage": op.Container().Image, "createdAt": settings.Created, "description": m.Description,
		"operatorframework.io/suggested-namespace": namespace,
	}
	if len(m.Sources) > 0 {
		notes["repository"] = m.Sources[0]
	}
	if settings.Replaces != nil {
		c.Spec.Replaces = csvName(op.Name, settings.Replaces)
	} else {
		notes[skipRange] = ">=0.0.0 <" + settings.Version.String()
	}
	maps.DeleteFunc(notes, func(_, value string) bool { return value == "" })
	c.Metadata.Annotations = notes
	c.Spec.listing, c.Spec.Version = newListing(m), settings.Version.String()
	if mediaType, data, ok := about.IconData(m.Icon); ok {
		c.Spec.Icon = []icon{{Data: data, MediaType: mediaType}}
	}
	for _, k := range c.kinds {
		c.Spec.CRDs.Owned = append(c.Spec.CRDs.Owned,
			ownedCRD{Name: k.CRD, Version: k.Version, Kind: k.Kind, DisplayName: k.Kind, Description: cmp.Or(k.Description, k.Kind)})
	}
	return c, nil
}

func newListing(m model.Metadata) listing {
	l := listing{
		DisplayName: m.DisplayName, Description: m.Description, Provider: link{Name: m.Provider}, Keywords: m.Keywords,
		MinKubeVersion: about.KubeVersion(m.MinKubeVersion),
		// OperatorHub refuses one without an address.
		Maintainers: slices.DeleteFunc(about.Maintainers(m), func(m about.Maintainer) bool { return m.Email == "" }),
	}
	if m.Home != "" {
		l.Links = append(l.Links, link{Name: "Home", URL: m.Home})
	}
	for _, source := range m.Sources {
		l.Links = append(l.Links, link{Name: "Source", URL: source})
	}
	return l
}

// absorb takes from the contents what OLM makes itself, and leaves those that go along as files.
func (c *csv) absorb(from *contents, suggestedNamespace string) (err error) {
	issued := takeCertificates(from)
	dropUnsupported(from)
	install := &c.Spec.Install.Spec
	c.Spec.Install.Strategy = "deployment"
	if install.Deployments, err = takeDeployments(from); err != nil {
		return err
	}
	if c.Spec.Webhooks, err = takeWebhooks(from, install.Deployments); err != nil {
		return err
	}
	if err := install.takeRights(from); err != nil {
		return err
	}
	for _, d := range install.Deployments {
		serves := slices.ContainsFunc(c.Spec.Webhooks, func(w webhook) bool { return w.Deployment == d.Name })
		d.useOLMCertificates(from, issued, serves)
		if serves && mayEditWebhooks(install.ClusterPermissions, d.account()) {
			from.losef("Deployment %s may edit webhook configurations: if it manages its own certificates, turn that off, as OLM does it", d.Name)
		}
		if err := d.followNamespace(from, suggestedNamespace); err != nil {
			return err
		}
	}
	for _, o := range from.objects {
		leaveNamespace(from, o, suggestedNamespace)
	}
	// An operator that has cluster-wide rights to its kinds is taken to watch them everywhere.
	confined := !slices.ContainsFunc(c.Spec.Webhooks, func(w webhook) bool { return w.Type == conversion }) &&
		!slices.ContainsFunc(c.kinds, func(k about.Kind) bool { return coversGroup(install.ClusterPermissions, k.Group) })
	c.Spec.InstallModes = []installMode{{"OwnNamespace", confined}, {"SingleNamespace", false}, {"MultiNamespace", false}, {"AllNamespaces", true}}
	return nil
}

// relate lists every image once, so that a mirror of the catalog takes them along.
func (c *csv) relate(own string, further map[string]string) {
	add := func(name, image string) {
		all := c.Spec.RelatedImages
		if _, err := imagename.Parse(image); err != nil || slices.ContainsFunc(all, func(r relatedImage) bool { return r.Image == image }) {
			return
		}
		if slices.ContainsFunc(all, func(r relatedImage) bool { return r.Name == name }) {
			name = fmt.Sprintf("%s-%d", name, len(all))
		}
		c.Spec.RelatedImages = append(all, relatedImage{Name: name, Image: image})
	}
	add("operator", own)
	for _, d := range c.Spec.Install.Spec.Deployments {
		for _, container := range d.containers() {
			add(container.Name, container.Image)
			for _, v := range container.Env {
				if name, ok := strings.CutPrefix(v.Name, "RELATED_IMAGE_"); ok {
					add(strings.ToLower(strings.ReplaceAll(name, "_", "-")), v.Value)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(further)) {
		add(name, further[name])
	}
}

func isA(kinds ...string) func(*manifest.Object) bool {
	return func(o *manifest.Object) bool { return slices.Contains(kinds, o.GroupKind().String()) }
}
