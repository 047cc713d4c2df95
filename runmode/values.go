package runmode

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// kubeconfigOf connects to an environment that nothing runs against, if need be.
func (r *run) kubeconfigOf(ctx context.Context, to wire.Ref) (string, error) {
	c := r.cluster(to.Name)
	config := clientcmdapi.NewConfig()
	if err := c.connectOnce(ctx, r.app); err != nil {
		return "", err
	}
	if err := c.addContext(config, ""); err != nil {
		return "", err
	}
	// The text may end up in a Secret, where a path would lead nowhere.
	config = config.DeepCopy()
	if err := clientcmdapi.FlattenConfig(config); err != nil {
		return "", err
	}
	data, err := clientcmd.Write(*config)
	if err != nil || to.Field == wire.Kubeconfig {
		return string(data), err
	}
	path := filepath.Join(r.dir.Path, "environments", to.Name)
	return path, store.WriteFile(path, data)
}

// inherited is an environment for a child. It gets the parameters that it is given, not all that the user has set.
func (r *run) inherited(env []string, name string) []string {
	env = slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, "APPHOST_PARAM_") })
	if r.dashboard != nil && os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "" {
		env = append(env, r.dashboard.TelemetryEnv(name)...)
	}
	return env
}
