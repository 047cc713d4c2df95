// Package olm_test holds the samples' bundles to operator-framework's validators. It is in this module, as they need controller-runtime.
package olm_test

import (
	"path/filepath"
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// validators are the default ones, OperatorHub's, and the others that need no registry.
var validators = validation.DefaultBundleValidators.WithValidators(
	validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator, validation.StandardCategoriesValidator,
	validation.ObjectValidator, validation.AlphaDeprecatedAPIsValidator, validation.GoodPracticesValidator,
)

func TestBundlesPassTheValidators(t *testing.T) {
	testenv.SkipIfShort(t, "generation from markers")
	for _, sample := range []string{"quickstart", "services", "cache", "controlplane", "omni"} {
		t.Run(sample, func(t *testing.T) {
			app, dir := apphost.New().WithStateDir(t.TempDir()), t.TempDir()
			// The bundle is the same whoever builds the image.
			app.AddOperator(sample, "../../"+sample).PublishAsOLMBundle(
				publish.WithPrebuiltImage("registry.example.com/"+sample+":v1"),
				publish.WithMetadata(publish.Metadata{Maintainers: []string{"Team <team@example.com>", "No address"}, Categories: []string{"Database"}}))
			testenv.Must(t, app.Execute(t.Context(), []string{"release", "v1.2.3-rc.1+build.5", "-o", dir}))

			bundle, err := manifests.GetBundleFromDir(filepath.Join(dir, "olm"))
			testenv.Must(t, err)
			if len(bundle.V1CRDs) == 0 || len(bundle.CSV.Spec.InstallStrategy.StrategySpec.DeploymentSpecs) == 0 {
				t.Error("the bundle lacks its CRDs or its Deployment")
			}
			for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
				for _, problem := range result.Errors {
					t.Error(problem)
				}
			}
		})
	}
}
