package helm

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/operatorhost/operatorhost/internal/process"
)

// Fetch loads somebody's chart: a folder, an archive, an oci:// address, or a name in a repository.
func Fetch(ctx context.Context, ref, repository, version string) (Chart, error) {
	cache, err := process.NewTempDir("", "chart")
	if err != nil {
		return nil, err
	}
	defer cache.Remove()
	return interruptible(ctx, func() (Chart, error) { return download(ref, repository, version, cache.Path) })
}

func download(ref, repository, version, cache string) (Chart, error) {
	install := action.NewInstall(&action.Configuration{})
	install.RepoURL, install.Version = repository, version
	added := addedRepository(cmp.Or(repository, ref))
	install.Username, install.Password, install.PassCredentialsAll = added.Username, added.Password, added.PassCredentialsAll
	install.CertFile, install.KeyFile, install.CaFile = added.CertFile, added.KeyFile, added.CAFile
	install.InsecureSkipTLSverify = added.InsecureSkipTLSverify
	if registry.IsOCI(ref) {
		client, err := registry.NewClient(append(plainOnLoopback(ref), registry.ClientOptWriter(io.Discard))...)
		if err != nil {
			return nil, err
		}
		install.SetRegistryClient(client)
	}
	path, err := install.LocateChart(ref, privateSettings(cache))
	if err != nil {
		return nil, fmt.Errorf("finding the chart %s: %w", ref, err)
	}
	loaded, err := loadChart(path)
	if err == nil {
		err = action.CheckDependencies(loaded, loaded.Metadata.Dependencies)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the chart %s: %w", ref, err)
	}
	files := Chart{}
	for _, file := range loaded.Raw {
		files[file.Name] = file.Data
	}
	return files, nil
}

// SetLiteral applies key=value as --set-literal does, so that no character of the value is special.
func SetLiteral(values map[string]any, assignment string) error {
	return strvals.ParseLiteralInto(assignment, values)
}
