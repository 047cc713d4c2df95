// Package chartarchive is a release's packaged chart.
package chartarchive

import (
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

// Format writes <chart>-<version>.tgz, and has it pushed.
type Format struct{}

// Build implements artifact.Format.
func (Format) Build(in *artifact.Input) (artifact.Output, error) {
	archive, err := helm.Package(in.Chart.Files)
	return artifact.Output{
		Files: map[string][]byte{archive.FileName(): archive.Data}, Charts: []helm.Archive{archive}, Warnings: in.Chart.Warnings,
	}, err
}
