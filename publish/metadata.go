package publish

import (
	"errors"
	"fmt"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/about"
)

// Metadata is what Artifact Hub, OperatorHub and registries show of an operator. Any field may be left out.
type Metadata struct {
	// DisplayName is the name for people, and Description says in a sentence what the operator does.
	DisplayName, Description string
	// Home is the URL of the project's page.
	Home string
	// Sources are the URLs of its code.
	Sources []string
	// Maintainers are each a name, or "Name <address>". OperatorHub lists only those with an address.
	Maintainers []string
	// Icon is a URL, or the path of a PNG, SVG, JPEG or GIF file from the project's folder. An OLM bundle can hold only a file.
	Icon string
	// License is an SPDX identifier, such as "Apache-2.0". Provider is the organization that ships the operator.
	License, Provider string
	// Keywords are for search. Categories are OperatorHub's, such as "Database".
	Keywords, Categories []string
	// Capabilities is the operator's capability level. The default is "Basic Install".
	Capabilities string
	// MinKubeVersion is the oldest Kubernetes that the operator supports, as in "1.30".
	MinKubeVersion string
}

// WithMetadata describes the operator in its chart and its OLM bundle, and in the labels of its released images.
// A chart with several operators takes each field from the first that has it.
func WithMetadata(metadata Metadata) Option {
	return func(p *model.PublishOptions) {
		err := about.Check(model.Metadata(metadata))
		if p.Metadata != nil {
			err = errors.New("it is given twice: put all fields into one call")
		}
		if err != nil {
			p.Mistakes = append(p.Mistakes, fmt.Errorf("publish.WithMetadata: %w", err))
			return
		}
		p.Metadata = new(model.Metadata(metadata))
	}
}
