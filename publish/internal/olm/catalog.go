package olm

import (
	"slices"

	"sigs.k8s.io/yaml"
)

// The documents of a file-based catalog.
type (
	catalogPackage struct {
		Schema         string `json:"schema"`
		Name           string `json:"name"`
		DefaultChannel string `json:"defaultChannel"`
		Icon           *icon  `json:"icon,omitempty"`
	}
	catalogChannel struct {
		Schema  string         `json:"schema"`
		Package string         `json:"package"`
		Name    string         `json:"name"`
		Entries []channelEntry `json:"entries"`
	}
	channelEntry struct {
		Name      string `json:"name"`
		Replaces  string `json:"replaces,omitempty"`
		SkipRange string `json:"skipRange,omitempty"`
	}
	catalogBundle struct {
		Schema        string         `json:"schema"`
		Package       string         `json:"package"`
		Name          string         `json:"name"`
		Image         string         `json:"image"`
		Properties    []property     `json:"properties"`
		RelatedImages []relatedImage `json:"relatedImages"`
	}
	property struct {
		Type  string `json:"type"`
		Value any    `json:"value"`
	}
	csvMetadata struct {
		listing
		Annotations map[string]string `json:"annotations"`
		CRDs        crds              `json:"crdDescriptions"`
	}
)

// Catalog returns a file-based catalog of this bundle alone, whose image has the given name.
func (b *Bundle) Catalog(image string) (text []byte, err error) {
	spec, name := b.csv.Spec, b.csv.Metadata.Name
	pkg := catalogPackage{Schema: "olm.package", Name: b.pkg, DefaultChannel: b.channel}
	if len(spec.Icon) > 0 {
		pkg.Icon = &spec.Icon[0]
	}
	channel := catalogChannel{
		Schema: "olm.channel", Package: b.pkg, Name: b.channel,
		Entries: []channelEntry{{Name: name, Replaces: spec.Replaces, SkipRange: b.csv.Metadata.Annotations[skipRange]}},
	}
	entry := catalogBundle{
		Schema: "olm.bundle", Package: b.pkg, Name: name, Image: image,
		RelatedImages: slices.Concat([]relatedImage{{Image: image}}, spec.RelatedImages),
	}
	for _, k := range b.csv.kinds {
		entry.Properties = append(entry.Properties, property{"olm.gvk", map[string]string{"group": k.Group, "version": k.Version, "kind": k.Kind}})
	}
	entry.Properties = append(entry.Properties,
		property{"olm.package", map[string]string{"packageName": b.pkg, "version": spec.Version}},
		property{"olm.csv.metadata", csvMetadata{spec.listing, b.csv.Metadata.Annotations, spec.CRDs}})
	for _, document := range []any{pkg, channel, entry} {
		data, err := yaml.Marshal(document)
		if err != nil {
			return nil, err
		}
		text = append(append(text, "---\n"...), data...)
	}
	return text, nil
}
