// Package sbom is a release's software bills of materials: for each image, the modules that its program was built from.
package sbom

import (
	"bytes"
	"cmp"
	"debug/buildinfo"
	"fmt"
	"maps"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

// Format writes sbom/<name>.cdx.json for each image that the release compiled.
type Format struct{}

// Path is where the SBOM of an image is in the release's folder.
func Path(image string) string { return "sbom/" + image + ".cdx.json" }

// Build implements artifact.Format.
func (Format) Build(in *artifact.Input) (artifact.Output, error) {
	out := artifact.Output{Files: map[string][]byte{}}
	for _, img := range in.Images {
		if img.Content == nil || len(img.Content.Programs) == 0 {
			continue
		}
		bom, err := describe(img, in)
		if err != nil {
			return out, fmt.Errorf("the SBOM of %s: %w", img.Name, err)
		}
		var text bytes.Buffer
		encoder := cdx.NewBOMEncoder(&text, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false)
		// Scanners lag behind the newest version of the format.
		if err := encoder.EncodeVersion(bom, cdx.SpecVersion1_6); err != nil {
			return out, err
		}
		out.Files[Path(img.Name)] = text.Bytes()
	}
	return out, nil
}

// describe lists the modules of all architectures together, as the digest is that of all.
func describe(img artifact.Image, in *artifact.Input) (*cdx.BOM, error) {
	var program cdx.Component
	modules := map[string]cdx.Component{}
	for _, binary := range img.Content.Programs {
		info, err := buildinfo.Read(bytes.NewReader(binary))
		if err != nil {
			return nil, err
		}
		program = component(&debug.Module{Path: cmp.Or(info.Main.Path, info.Path), Version: "v" + in.Version.String()})
		program.Type = cdx.ComponentTypeApplication
		// Experiments follow the version after a space.
		toolchain, _, _ := strings.Cut(strings.TrimPrefix(info.GoVersion, "go"), " ")
		for _, module := range append(info.Deps, &debug.Module{Path: "stdlib", Version: "v" + toolchain}) {
			c := component(module)
			modules[c.BOMRef] = c
		}
	}
	purl := fmt.Sprintf("pkg:oci/%s@%s?repository_url=%s&tag=%s",
		img.Name, url.QueryEscape(img.Reference.Digest), url.QueryEscape(img.Reference.Repository), img.Reference.Tag)
	components, refs := []cdx.Component{program}, slices.Sorted(maps.Keys(modules))
	for _, ref := range refs {
		components = append(components, modules[ref])
	}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{Timestamp: in.Created, Component: &cdx.Component{
		BOMRef: purl, Type: cdx.ComponentTypeContainer, Name: img.Reference.Repository, Version: img.Reference.Digest, PackageURL: purl,
	}}
	bom.Components = &components
	bom.Dependencies = &[]cdx.Dependency{{Ref: purl, Dependencies: &[]string{program.BOMRef}}, {Ref: program.BOMRef, Dependencies: &refs}}
	return bom, nil
}

// component names the code that was compiled, which for a replaced module is the replacement. One in a local folder has no version.
func component(module *debug.Module) cdx.Component {
	switch replacement := module.Replace; {
	case replacement == nil:
	case replacement.Version == "" || replacement.Version == "(devel)":
		module = &debug.Module{Path: module.Path}
	default:
		module = replacement
	}
	c := cdx.Component{Type: cdx.ComponentTypeLibrary, Name: module.Path, PackageURL: "pkg:golang/" + module.Path}
	if module.Version != "" && module.Version != "(devel)" {
		c.Version = module.Version
		c.PackageURL += "@" + url.QueryEscape(module.Version)
	}
	if module.Sum != "" {
		c.Properties = &[]cdx.Property{{Name: "go.sum", Value: module.Sum}}
	}
	c.BOMRef = c.PackageURL
	return c
}
