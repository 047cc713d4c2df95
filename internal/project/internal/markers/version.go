package markers

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"

	"golang.org/x/mod/semver"
)

// generatorVersion is the release of controller-gen that a project uses. It is empty if nothing says.
type generatorVersion string

func (v generatorVersion) differs() bool { return v != "" && string(v) != libraryVersion() }

func (v generatorVersion) isNewer() bool {
	return semver.IsValid(libraryVersion()) && semver.Compare(string(v), libraryVersion()) > 0
}

// before is false if nothing says which release the project uses.
func (v generatorVersion) before(release string) bool {
	return semver.IsValid(string(v)) && semver.Compare(string(v), release) < 0
}

var pinnedVersion = regexp.MustCompile(`(?:CONTROLLER_(?:TOOLS|GEN)_VER(?:SION)?\s*[?:]?=\s*|controller-gen@)(v\d+\.\d+\.\d+)`)

// projectVersion goes by the committed CRDs, which say what made them, and then by the Makefile.
func projectVersion(dir string, plan *recipe, cache *cache) generatorVersion {
	for _, c := range plan.calls {
		for _, g := range c.generators {
			if g.name != "crd" {
				continue
			}
			entries, _ := os.ReadDir(filepath.Join(dir, g.dir))
			for _, entry := range entries {
				match := versionLine.FindSubmatch(cache.dependOn(filepath.Join(dir, g.dir, entry.Name())))
				// One that was built from source calls itself "(devel)".
				if match != nil && (semver.IsValid(string(match[1])) || plan.pinned == "") {
					return generatorVersion(match[1])
				}
			}
		}
	}
	return generatorVersion(plan.pinned)
}

const versionAnnotation = "controller-gen.kubebuilder.io/version"

var versionLine = regexp.MustCompile(`(?m)^ +` + regexp.QuoteMeta(versionAnnotation) + `: ([^\r\n]*)`)

// withVersionOf corrects the annotation, in which controller-tools puts the
// version of whatever program it is part of. The committed value wins, so that
// an unchanged CRD stays unchanged.
func withVersionOf(committed, generated []byte) []byte {
	at := versionLine.FindSubmatchIndex(generated)
	if at == nil {
		return generated
	}
	version := []byte(libraryVersion())
	if match := versionLine.FindSubmatch(committed); match != nil {
		version = match[1]
	}
	return slices.Concat(generated[:at[2]], version, generated[at[3]:])
}

func libraryVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "sigs.k8s.io/controller-tools" {
				return dep.Version
			}
		}
	}
	return "(unknown)"
}
