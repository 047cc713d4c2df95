package release

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

// trailingVersion ends a git tag, an archive's name or an oci:// address.
var trailingVersion = regexp.MustCompile(`(?:^|[-/:\\])(v?\d+\.\d+\.\d+(?:[-+_][0-9A-Za-z.+_-]*)?)$`)

// earlierRelease returns what to compare with for --from, which for a release's folder is its chart, and its version if that is known.
func earlierRelease(from string) (ref string, version *semver.Version) {
	var index Index
	text, err := os.ReadFile(filepath.Join(from, indexFile))
	if err == nil && json.Unmarshal(text, &index) == nil && index.Chart.File != "" {
		return filepath.Join(from, filepath.Base(index.Chart.File)), parseOrNil(index.Version)
	}
	name, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(from, ".tgz"), "^0"), "@sha256:")
	if match := trailingVersion.FindStringSubmatch(name); match != nil {
		version = parseOrNil(strings.ReplaceAll(match[1], "_", "+"))
	}
	return from, version
}

func parseOrNil(text string) *semver.Version {
	if _, err := artifact.ParseVersion(text); err != nil {
		return nil
	}
	// This one remembers a leading "v".
	version, _ := semver.NewVersion(text)
	return version
}
