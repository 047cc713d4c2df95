package publish

import (
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/folder"
)

// checkFresh is "publish --check": it writes nothing, and fails if publish would change anything.
func checkFresh(app *Input, outputs []*output, asJSON bool) (err error) {
	var lines, stale []string
	for _, out := range outputs {
		if out.Stale, err = folder.Compare(out.Path, out.files); err != nil {
			return err
		}
		if len(out.Stale) == 0 {
			lines = append(lines, out.Path+" is up to date")
			continue
		}
		stale = append(stale, out.Path)
		lines = append(lines, out.Path+" is stale:\n  "+strings.Join(out.Stale, "\n  "))
	}
	if err := report(app, asJSON, map[string][]*output{"outputs": outputs}, strings.Join(lines, "\n")); err != nil || len(stale) == 0 {
		return err
	}
	return fmt.Errorf("%s is stale: run publish without --check, and commit the result", strings.Join(stale, ", "))
}
