// Package olmbundle is a release for the Operator Lifecycle Manager: each operator's bundle, its image, and its entry for a catalog.
package olmbundle

import (
	"path"

	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/publish/internal/olm"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

// Format writes olm/, or olm/<operator>/ for each of several, and catalog/<operator>/catalog.yaml.
type Format struct{}

// Build implements artifact.Format.
func (Format) Build(in *artifact.Input) (artifact.Output, error) {
	settings := olm.Settings{Version: in.Version.Version, Replaces: in.Previous, Created: in.Created, Images: map[string]string{}}
	for _, img := range in.Images {
		if img.Operand {
			settings.Images[img.Name] = img.Reference.String()
		}
	}
	out := artifact.Output{Files: map[string][]byte{}}
	for _, from := range in.OLM {
		name, dir := from.Operators[0].Name, "olm"
		if len(in.OLM) > 1 {
			dir = path.Join(dir, name)
		}
		built, err := olm.Build(from, settings)
		if err != nil {
			return out, err
		}
		content, err := image.OfFiles(built.Files, built.Labels)
		if err != nil {
			return out, err
		}
		img := in.Registry.Image(name+"-bundle", in.Version, content)
		if out.Files[path.Join("catalog", name, "catalog.yaml")], err = built.Catalog(img.Reference.String()); err != nil {
			return out, err
		}
		for file, data := range built.Files {
			out.Files[path.Join(dir, file)] = data
		}
		out.Images = append(out.Images, img)
		out.Warnings = append(out.Warnings, built.Warnings...)
		if len(in.OLM) > 1 && len(from.Programs) > 0 {
			out.Warnings = append(out.Warnings, "each OLM bundle has all the Go apps and containers, so no two can be installed in one namespace")
		}
	}
	return out, nil
}
