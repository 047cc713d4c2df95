package workload

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/repo"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

// Release is the place of one Helm release.
type Release struct {
	helm            *action.Configuration
	namespace, name string
}

// Revision is what Helm has recorded of a release.
type Revision struct {
	Number                 int
	Chart, Version, Status string
	Labels                 map[string]string
}

// Deployed says whether the revision succeeded.
func (r Revision) Deployed() bool { return r.Status == release.StatusDeployed.String() }

// OpenRelease does not need the release to exist.
func OpenRelease(config *rest.Config, namespace, name string) (Release, error) {
	r := Release{&action.Configuration{}, namespace, name}
	return r, r.helm.Init(getter{config, namespace}, namespace, "secret", func(string, ...any) {})
}

// Last returns the newest revision, whose number is 0 if there is none.
func (r Release) Last() (Revision, error) {
	last, err := r.helm.Releases.Last(r.name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return Revision{}, nil
	} else if err != nil {
		return Revision{}, err
	}
	return Revision{last.Version, last.Chart.Name(), last.Chart.Metadata.Version, last.Info.Status.String(), last.Labels}, nil
}

// Install makes the first revision.
func (r Release) Install(ctx context.Context, spec api.OmniHelmReleaseSpec, labels map[string]string) error {
	loaded, values, err := load(ctx, spec.Chart)
	if err != nil {
		return err
	}
	a := action.NewInstall(r.helm)
	a.ReleaseName, a.Namespace, a.CreateNamespace, a.Labels = r.name, r.namespace, spec.CreateNamespace, labels
	a.Wait, a.WaitForJobs, a.Timeout, a.Atomic = spec.Wait, spec.WaitForJobs, spec.Timeout.Duration, spec.Atomic
	a.DisableHooks, a.SkipCRDs = spec.DisableHooks, spec.SkipCRDs
	_, err = a.RunWithContext(ctx, loaded, values)
	return err
}

// Upgrade makes another revision.
func (r Release) Upgrade(ctx context.Context, spec api.OmniHelmReleaseSpec, labels map[string]string) error {
	loaded, values, err := load(ctx, spec.Chart)
	if err != nil {
		return err
	}
	a := action.NewUpgrade(r.helm)
	a.Namespace, a.Labels, a.MaxHistory, a.ResetValues = r.namespace, labels, cmp.Or(spec.MaxHistory, 10), true
	a.Wait, a.WaitForJobs, a.Timeout, a.Atomic = spec.Wait, spec.WaitForJobs, spec.Timeout.Duration, spec.Atomic
	a.DisableHooks = spec.DisableHooks
	_, err = a.RunWithContext(ctx, r.name, loaded, values)
	return err
}

// Uninstall removes the release and its history.
func (r Release) Uninstall(spec api.OmniHelmReleaseSpec) error {
	a := action.NewUninstall(r.helm)
	a.Wait, a.Timeout, a.DisableHooks = spec.Wait, spec.Timeout.Duration, spec.DisableHooks
	_, err := a.Run(r.name)
	return err
}

// load works in memory, as Helm's own downloader needs a disk to write to.
func load(ctx context.Context, c api.Chart) (loaded *chart.Chart, values map[string]any, err error) {
	if c.Values != nil {
		if err := json.Unmarshal(c.Values.Raw, &values); err != nil {
			return nil, nil, fmt.Errorf("reading spec.chart.values: %w", err)
		}
	}
	data, err := download(ctx, strings.TrimSuffix(c.Repository, "/")+"/index.yaml")
	if err != nil {
		return nil, nil, err
	}
	var index repo.IndexFile
	if err := yaml.Unmarshal(data, &index); err != nil {
		return nil, nil, fmt.Errorf("reading the index of %s: %w", c.Repository, err)
	}
	entry, err := index.Get(c.Chart, c.Version)
	if err != nil || len(entry.URLs) == 0 {
		return nil, nil, fmt.Errorf("%s has no chart %s at version %s: correct spec.chart", c.Repository, c.Chart, c.Version)
	}
	url, err := repo.ResolveReferenceURL(c.Repository, entry.URLs[0])
	if err != nil {
		return nil, nil, err
	}
	if data, err = download(ctx, url); err != nil {
		return nil, nil, err
	}
	loaded, err = loader.LoadArchive(bytes.NewReader(data))
	return loaded, values, err
}

func download(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, 64<<20))
}
