package output

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// Validate refuses a bundle that must not be published in any format.
func Validate(ctx context.Context, b *bundle.Bundle) error {
	return errors.Join(validateCRDs(ctx, b), refuseRandom(b))
}

// refuseRandom keeps a value of one render from being given to every installation.
func refuseRandom(b *bundle.Bundle) error {
	for _, op := range b.Operators {
		if len(op.RandomFields) > 0 {
			return fmt.Errorf("operator %q: its chart gives another value at every render to %s, which cannot be published: "+
				"give it a fixed one with --chart-set or WithChartSet, or move it to a Secret", op.Name, strings.Join(op.RandomFields, ", "))
		}
	}
	return nil
}

// validateCRDs reports, all at once, the CRDs that an API server would refuse.
func validateCRDs(ctx context.Context, b *bundle.Bundle) error {
	var all []error
	for _, op := range b.Operators {
		crds := manifest.Select(op.Objects, manifest.CRD)
		errs := make([]error, len(crds))
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, o := range crds {
			group.Go(func() error {
				if err := validateCRD(ctx, op, o); err != nil {
					errs[i] = fmt.Errorf("operator %q: %w", op.Name, err)
				}
				return nil
			})
		}
		_ = group.Wait()
		all = append(all, errs...)
	}
	return errors.Join(all...)
}

// validateCRD remembers the last form of each CRD that passed, since compiling the rules of a large one takes up to a second.
func validateCRD(ctx context.Context, op *bundle.Operator, o *manifest.Object) error {
	text, err := json.Marshal([]any{validatorVersion(), o.Object})
	if err != nil {
		return err
	}
	sum := sha256.Sum256(text)
	cache := op.Declared.Source.CacheDir
	record := filepath.Join(cache, "valid-crds", filepath.Base(o.GetName()))
	if known, _ := os.ReadFile(record); cache != "" && bytes.Equal(known, sum[:]) {
		return nil
	}
	crd, err := bundle.AsCRD(o)
	if err != nil {
		return err
	}
	if webhook := ownership.ConversionWebhook(crd); webhook != nil && webhook.ClientConfig.Service != nil {
		// The output sets it.
		webhook.ClientConfig.Service.Namespace = op.Namespace
	}
	if err := crdlifecycle.Validate(ctx, crd); err != nil {
		return fmt.Errorf("%s: an API server would refuse the CRD %s. Mend these, or the markers that they come from:\n  %s",
			sourceFile(op, o), crd.Name, strings.ReplaceAll(err.Error(), "\n", "\n  "))
	}
	if cache != "" {
		// Without the record, the next publish is only slower.
		_ = store.WriteFile(record, sum[:])
	}
	return nil
}

func validatorVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "k8s.io/apiextensions-apiserver" {
				return module.Version
			}
		}
	}
	return ""
}

// sourceFile finds the file of a CRD whose source is a kustomization's folder.
func sourceFile(op *bundle.Operator, crd *manifest.Object) string {
	dir := op.Declared.Source.Dir
	if info, err := os.Stat(model.Abs(dir, crd.Source)); err != nil || !info.IsDir() {
		return crd.Source
	}
	for _, input := range op.Inputs {
		text, _ := manifest.ReadFile(input)
		objects, _ := manifest.Parse(text, input)
		for _, o := range manifest.Select(objects, manifest.CRD) {
			// A patch has the same name, and no versions.
			if o.GetName() == crd.GetName() && len(manifest.Maps(o.Object, "spec", "versions", "*")) > 0 {
				return strings.TrimPrefix(o.Source, dir+string(filepath.Separator))
			}
		}
	}
	return crd.Source
}
