package helm

import (
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/repo"
)

// privateSettings keep Helm to a folder of ours. With the user's list of repositories, it would want the index of each in its cache.
func privateSettings(dir string) *cli.EnvSettings {
	settings := cli.New()
	settings.RepositoryCache, settings.RepositoryConfig = dir, filepath.Join(dir, "no-repositories.yaml")
	return settings
}

// addedRepository returns what "helm repo add" recorded for the repository that an address is in, or an empty entry.
func addedRepository(address string) *repo.Entry {
	added, err := repo.LoadFile(cli.New().RepositoryConfig)
	if err != nil {
		return &repo.Entry{}
	}
	i := slices.IndexFunc(added.Repositories, func(r *repo.Entry) bool {
		return r != nil && strings.HasPrefix(address+"/", strings.TrimSuffix(r.URL, "/")+"/")
	})
	if i < 0 {
		return &repo.Entry{}
	}
	return added.Repositories[i]
}
