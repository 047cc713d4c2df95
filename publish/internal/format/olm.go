package format

import (
	"cmp"
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/olm"
)

// OLM is a bundle for the Operator Lifecycle Manager.
type OLM struct {
	// Version is that of the operator's chart, and empty for a chart's default.
	Version string
}

// Name implements Format.
func (OLM) Name() string { return "olm" }

// Contents implements Format.
func (OLM) Contents() string { return "the OLM bundle" }

// Build implements Format.
func (f OLM) Build(b *bundle.Bundle) (Built, error) {
	version, err := semver.NewVersion(cmp.Or(f.Version, "0.1.0"))
	if err != nil {
		return Built{}, fmt.Errorf("the version %q: %w", f.Version, err)
	}
	built, err := olm.Build(b, olm.Settings{Version: version})
	if err != nil {
		return Built{}, err
	}
	return Built{Files: built.Files, Warnings: built.Warnings}, nil
}
