package environments

import (
	"errors"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation"
)

// maxReleaseName is Helm's limit.
const maxReleaseName = 53

// Validate reports the mistakes in the environment's Helm settings, with their file and line.
func (e *Environment) Validate() error {
	var errs []error
	for _, field := range []struct{ name, value string }{
		{"ChartName", e.helm.ChartName}, {"ReleaseName", e.helm.ReleaseName}, {"Namespace", e.helm.Namespace},
	} {
		if problems := validation.IsDNS1123Label(field.value); field.value != "" && len(problems) > 0 {
			errs = append(errs, e.helmSite.Errorf("environment %q: Helm.%s %q is not valid: %s",
				e.name, field.name, field.value, strings.Join(problems, "; ")))
		}
	}
	if _, err := semver.StrictNewVersion(e.helm.ChartVersion); e.helm.ChartVersion != "" && err != nil {
		errs = append(errs, e.helmSite.Errorf("environment %q: Helm.ChartVersion %q is not a semantic version: write it as 1.2.3", e.name, e.helm.ChartVersion))
	}
	release := e.helm.ReleaseName
	if release == "" {
		release = e.helm.ChartName
	}
	if len(release) > maxReleaseName {
		errs = append(errs, e.helmSite.Errorf("environment %q: the release name %q is longer than Helm's limit of %d characters: set a shorter Helm.ReleaseName",
			e.name, release, maxReleaseName))
	}
	return errors.Join(errs...)
}
