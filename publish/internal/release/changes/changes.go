// Package changes is a release's page on what has changed in its API and its rights.
package changes

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/release/markdown"
)

// Format writes changes.md, if there is a comparison.
type Format struct{}

// Build implements artifact.Format.
func (Format) Build(in *artifact.Input) (artifact.Output, error) {
	c := in.Comparison
	if c == nil {
		return artifact.Output{}, nil
	}
	// A path of this machine means nothing to a reader.
	from := path.Base(filepath.ToSlash(c.From))
	if in.Previous != nil {
		from = in.Previous.Original()
	}
	var breaking, compatible, rights []string
	for _, change := range c.APIChanges {
		field := ""
		if change.Field != "" {
			field = markdown.Code(change.Field)
		}
		line := row(markdown.Code(change.CRD), change.Version, field, markdown.Text(change.Description))
		if change.Breaking {
			breaking = append(breaking, line)
		} else {
			compatible = append(compatible, line)
		}
	}
	for _, right := range c.AddedRights {
		rights = append(rights, row(right.Of, markdown.Code(right.Resource), markdown.Text(strings.Join(right.Verbs, ", ")), markdown.Text(right.Scope)))
	}
	var page bytes.Buffer
	fmt.Fprintf(&page, "# Changes in %s %s since %s\n", in.Chart.Name, in.Version.Typed, markdown.Text(from))
	section(&page, "Breaking API changes", row("CRD", "Version", "Field", "Change"), breaking)
	section(&page, "Compatible API changes", row("CRD", "Version", "Field", "Change"), compatible)
	section(&page, "Added rights", row("Of", "Resource", "Verbs", "Scope"), rights)
	return artifact.Output{Files: map[string][]byte{"changes.md": page.Bytes()}}, nil
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func section(page *bytes.Buffer, title, head string, rows []string) {
	fmt.Fprintf(page, "\n## %s\n\n", title)
	if len(rows) == 0 {
		page.WriteString("None.\n")
		return
	}
	page.WriteString(head + "|---|---|---|---|\n" + strings.Join(rows, ""))
}
