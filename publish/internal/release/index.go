package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/release/sbom"
)

const (
	indexFile     = "release.json"
	checksumsFile = "checksums.txt"
)

// Index is release.json, which is a stored format.
type Index struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Revision and Created are the commit's.
	Revision string `json:"revision,omitempty"`
	Created  string `json:"created,omitempty"`
	Dirty    bool   `json:"dirty,omitempty"`
	// Registry is empty for a release that is not pushed.
	Registry string       `json:"registry,omitempty"`
	Images   []IndexImage `json:"images"`
	Chart    IndexChart   `json:"chart"`
	// Files are all but release.json and the checksums.
	Files []IndexFile `json:"files"`
}

// IndexImage is an image that the release names.
type IndexImage struct {
	Name string `json:"name"`
	// Reference has the tag and the digest, as cosign takes it.
	Reference string   `json:"reference"`
	Digest    string   `json:"digest,omitempty"`
	Platforms []string `json:"platforms,omitempty"`
	// SBOM is a path in the release's folder.
	SBOM     string `json:"sbom,omitempty"`
	Prebuilt bool   `json:"prebuilt,omitempty"`
}

// IndexChart is the release's chart.
type IndexChart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	File    string `json:"file"`
	// Reference is as cosign takes it, and with oci:// before it, as Helm does. It and Digest are empty unless the chart is pushed.
	Reference string `json:"reference,omitempty"`
	Digest    string `json:"digest,omitempty"`
}

// IndexFile is a file in the release's folder.
type IndexFile struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func newIndex(p *plan, all artifact.Output) *Index {
	chart := all.Charts[0]
	index := &Index{
		Format: 1, Version: p.version.Typed, Revision: p.commit.hash, Created: p.commit.created, Dirty: p.commit.dirty,
		Registry: strings.TrimSuffix(string(p.destination.registry), "/"),
		Chart:    IndexChart{Name: chart.Chart, Version: chart.Version, File: chart.FileName()},
	}
	for _, img := range all.Images {
		entry := IndexImage{Name: img.Name, Reference: img.Reference.String(), Digest: img.Reference.Digest, Prebuilt: img.Content == nil}
		if img.Content != nil && len(img.Content.Programs) > 0 {
			entry.SBOM = sbom.Path(img.Name)
			for _, platform := range img.Content.Platforms {
				// The configuration is in memory.
				config, _ := platform.ConfigFile()
				entry.Platforms = append(entry.Platforms, config.Platform().String())
			}
		}
		index.Images = append(index.Images, entry)
	}
	for _, name := range slices.Sorted(maps.Keys(all.Files)) {
		index.Files = append(index.Files, fileOf(name, all.Files[name]))
	}
	return index
}

func fileOf(name string, data []byte) IndexFile {
	return IndexFile{Path: name, SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
}

// complete notes where the chart is, and returns the files along with the index and the checksums, which cover the index too.
func (index *Index) complete(files map[string][]byte, charts []string) (map[string][]byte, error) {
	for _, address := range charts {
		reference := imagename.Split(strings.TrimPrefix(address, "oci://"))
		reference.Tag = strings.ReplaceAll(reference.Tag, "+", "_")
		index.Chart.Reference, index.Chart.Digest = reference.String(), reference.Digest
	}
	text, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return nil, err
	}
	files = maps.Clone(files)
	files[indexFile] = append(text, '\n')
	var sums []byte
	for _, file := range append(slices.Clone(index.Files), fileOf(indexFile, files[indexFile])) {
		sums = fmt.Appendf(sums, "%s  %s\n", file.SHA256, file.Path)
	}
	files[checksumsFile] = sums
	return files, nil
}
