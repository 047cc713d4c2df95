package doctor

import (
	"fmt"
	"path/filepath"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/hostfiles"
	"github.com/operatorhost/operatorhost/internal/model"
)

// Committed checks that an AppHost from init can be committed, and with fix it makes the changes that this takes.
func Committed(app *model.App, fix bool) []Finding {
	const check = "in a clone"
	if !hostfiles.UsesLibraryPath(app.Dir) || len(app.Operators) == 0 {
		return nil
	}
	project := app.Operators[0].Source.Dir
	if parent := filepath.Dir(app.Dir); gobuild.FindAppHost(parent) == app.Dir {
		project = parent
	}
	mends, err := hostfiles.Mends(app.Dir, project)
	if err != nil {
		return []Finding{failed(check, err.Error(), "correct the AppHost's go.mod")}
	}
	if len(mends) == 0 {
		return []Finding{ok(check, "the AppHost is hidden from the project's own tools, and git ignores its secrets")}
	}
	var findings []Finding
	for _, m := range mends {
		if !fix {
			findings = append(findings, note(check, m.Problem, fmt.Sprintf(`run "apphost doctor --fix" to %s, in %s`, m.Change, m.Path)))
		} else if err := m.Apply(); err != nil {
			findings = append(findings, failed(check, err.Error(), "make the file writable, and try again"))
		} else {
			findings = append(findings, ok(check, fmt.Sprintf("changed %s to %s: commit it", m.Path, m.Change)))
		}
	}
	return findings
}
