package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/operatorhost/operatorhost/publish"
)

// printResult prints the result of publish, deploy or destroy: as JSON, or else its lines.
func printResult[T any](out io.Writer, asJSON bool, result T, lines func(T) []string) error {
	if !asJSON {
		_, err := fmt.Fprintln(out, strings.Join(lines(result), "\n"))
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func writtenLines(result *publish.WriteResult) []string {
	lines := comparisonLines(result)
	for _, out := range result.Outputs {
		lines = append(lines, fmt.Sprintf("Wrote %s of %s to %s", out.Contents, strings.Join(out.Operators, ", "), out.Path))
		if out.Archive != "" {
			lines = append(lines, "Packaged "+out.Archive)
		}
		if out.Pushed != "" {
			lines = append(lines, "Pushed "+out.Pushed)
		}
	}
	return lines
}

func checkedLines(result *publish.WriteResult) []string {
	lines := comparisonLines(result)
	for _, out := range result.Outputs {
		if len(out.Stale) == 0 {
			lines = append(lines, out.Path+" is up to date")
		} else {
			lines = append(lines, out.Path+" is stale:\n  "+strings.Join(out.Stale, "\n  "))
		}
	}
	return lines
}

// staleError is nil unless publish --check found a difference.
func staleError(result *publish.WriteResult) error {
	var stale []string
	for _, out := range result.Outputs {
		if len(out.Stale) > 0 {
			stale = append(stale, out.Path)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return fmt.Errorf("%s is stale: run publish without --check, and commit the result", strings.Join(stale, ", "))
}

func deployedLines(result *publish.DeployResult) []string {
	lines := []string{fmt.Sprintf("Deployed revision %d of %s", result.Revision, result.Describe())}
	for _, name := range result.Workloads {
		lines = append(lines, fmt.Sprintf("  %s runs %s", name, result.Images[name]))
	}
	return lines
}

func dryRunLines(result *publish.DryRunResult) (lines []string) {
	for _, step := range result.Provisioning {
		lines = append(lines, "In the cloud: "+step)
	}
	relabelled := 0
	for _, change := range result.Changes {
		if change.OnlyVersionLabels {
			relabelled++
			continue
		}
		lines = append(lines, strings.TrimSuffix(change.Diff, "\n"))
	}
	if relabelled > 0 {
		lines = append(lines, fmt.Sprintf("Not shown: %d whose only change is the version in their labels. --json has every difference", relabelled))
	}
	where := result.Describe()
	if result.NoCluster {
		where = fmt.Sprintf("environment %q, whose cluster would be created", result.Environment)
	}
	created, updated, deleted := result.Changes.Count()
	return append(lines, fmt.Sprintf("Dry run of %s: %d to create, %d to update, %d to delete", where, created, updated, deleted))
}

func destroyedLines(result *publish.DestroyResult) []string {
	switch {
	case result.Deprovisioned == nil:
		return []string{result.Summary()}
	case len(result.Deprovisioned) == 0:
		return []string{"Nothing to deprovision: no cloud resource is tagged as this AppHost's"}
	}
	return []string{"Deprovisioned:\n  " + strings.Join(result.Deprovisioned, "\n  ")}
}
