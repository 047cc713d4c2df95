package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

// layoutFolder has the images of a release that is not pushed.
const layoutFolder = "images"

// destination is where the images and the chart go.
type destination struct {
	// registry is empty, and charts nil, for a release that is not pushed.
	registry artifact.Registry
	charts   *url.URL
	access   image.Access
}

func newDestination(settings Settings) (destination, error) {
	if settings.Registry == "" {
		if settings.ChartRegistry != "" {
			return destination{}, errors.New("--chart-registry needs --registry, without which nothing is pushed")
		}
		return destination{}, nil
	}
	// A chart often has its operator's name, so it needs a place of its own.
	charts := cmp.Or(strings.TrimPrefix(settings.ChartRegistry, "oci://"), imagename.Repository(settings.Registry, "charts"))
	for _, prefix := range []string{settings.Registry, charts} {
		if strings.Contains(prefix, "@") {
			return destination{}, errors.New("a registry's prefix cannot hold credentials: sign in with \"docker login\"")
		}
		if err := imagename.CheckPrefix(prefix); err != nil {
			return destination{}, err
		}
	}
	host, place, _ := strings.Cut(charts, "/")
	return destination{registry: artifact.Registry(settings.Registry), charts: &url.URL{Scheme: "oci", Host: host, Path: "/" + place}}, nil
}

// signIn finds a wrong address or missing credentials before anything is compiled.
func (d destination) signIn(ctx context.Context, plans []imagePlan, version artifact.Version) error {
	i := slices.IndexFunc(plans, func(p imagePlan) bool { return p.prebuilt == "" })
	if d.registry == "" || i < 0 {
		return nil
	}
	_, err := d.access.Tagged(ctx, d.registry.Repository(plans[i].name), version.Tag())
	return err
}

// built leaves out the images that somebody else built.
func built(images []artifact.Image) []artifact.Image {
	return slices.DeleteFunc(slices.Clone(images), func(img artifact.Image) bool { return img.Content == nil })
}

// check refuses a release of which any part exists with other content. It returns where each chart is, or is going to be.
func (d destination) check(ctx context.Context, all artifact.Output) (charts []string, err error) {
	var repositories []string
	for _, img := range built(all.Images) {
		if slices.Contains(repositories, img.Reference.Repository) {
			return nil, fmt.Errorf("two images of the release would be %s: rename the resource %q", img.Reference.Repository, img.Name)
		}
		repositories = append(repositories, img.Reference.Repository)
	}
	if d.registry == "" {
		return nil, nil
	}
	var errs []error
	for _, img := range built(all.Images) {
		errs = append(errs, d.checkTag(ctx, img))
	}
	for _, chart := range all.Charts {
		repository := path.Join(d.charts.Host, d.charts.Path, chart.Chart)
		if slices.Contains(repositories, repository) {
			return nil, fmt.Errorf("the chart and an image would both be %s: give the chart another place with --chart-registry", repository)
		}
		found, err := chart.Find(ctx, d.charts)
		errs = append(errs, err)
		charts = append(charts, cmp.Or(found, "oci://"+repository+":"+chart.Version))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("nothing was pushed or written:\n  %w", err)
	}
	return charts, nil
}

func (d destination) checkTag(ctx context.Context, img artifact.Image) error {
	ref := img.Reference
	digest, err := d.access.Tagged(ctx, ref.Repository, ref.Tag)
	if err == nil && digest != "" && digest != ref.Digest {
		return fmt.Errorf("%s:%s exists with other content (%.19s, and this release has %.19s), and a version is never overwritten: "+
			"choose a new version", ref.Repository, ref.Tag, digest, ref.Digest)
	}
	return err
}

// addLayout puts the images among the files, unless they are pushed.
func (d destination) addLayout(all artifact.Output) error {
	images := map[string]*image.Image{}
	for _, img := range built(all.Images) {
		images[img.Reference.Repository+":"+img.Reference.Tag] = img.Content
	}
	if d.registry != "" || len(images) == 0 {
		return nil
	}
	files, err := image.OCILayout(images)
	for name, data := range files {
		all.Files[path.Join(layoutFolder, name)] = data
	}
	return err
}

// push tags nothing until every image is uploaded, and pushes the charts last, so whoever finds a part finds what it needs.
// It returns the charts' references.
func (d destination) push(ctx context.Context, reporter *progress.Reporter, all artifact.Output) (charts []string, err error) {
	images := built(all.Images)
	for _, img := range images {
		step := reporter.Step("Pushing %s", img.Reference.Repository)
		if err := step.Done(d.access.Upload(ctx, img.Content, img.Reference.Repository)); err != nil {
			return nil, fmt.Errorf("pushing the image of %s: %w", img.Name, err)
		}
	}
	// Another release may have taken the version during the upload.
	for _, img := range images {
		if err := d.checkTag(ctx, img); err != nil {
			return nil, err
		}
	}
	for _, img := range images {
		if err := d.access.Push(ctx, img.Content, img.Reference.Repository); err != nil {
			return nil, fmt.Errorf("tagging the image of %s: %w", img.Name, err)
		}
	}
	for _, chart := range all.Charts {
		step := reporter.Step("Pushing %s", chart.FileName())
		reference, err := chart.Push(ctx, d.charts)
		if step.Done(err) != nil {
			return nil, err
		}
		charts = append(charts, reference)
	}
	return charts, nil
}
