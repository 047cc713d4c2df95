package launch

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// BaseEnv returns the user's environment without the ways in which a program
// could reach another cluster than its own. Some read ~/.kube/config whatever
// KUBECONFIG says, so home is replaced by a folder of links to everything in
// the user's, except that .kube/config leads to kubeconfig.
func BaseEnv(home, kubeconfig string) ([]string, error) {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "KUBERNETES_SERVICE_") || strings.HasPrefix(v, "KUBERNETES_MASTER=")
	})
	users, err := os.UserHomeDir()
	if err != nil || runtime.GOOS == "windows" { // where links need a privilege
		return env, nil
	}
	if err := mirror(users, home, ".kube"); err != nil {
		return nil, err
	}
	if err := mirror(filepath.Join(users, ".kube"), filepath.Join(home, ".kube"), "config"); err != nil {
		return nil, err
	}
	if err := os.Symlink(kubeconfig, filepath.Join(home, ".kube", "config")); err != nil && !os.IsExist(err) {
		return nil, err
	}
	return append(env, "HOME="+home), nil
}

func mirror(from, to, except string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		if entry.Name() == except {
			continue
		}
		if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

// tempVariables are those from which a program on that system takes its temporary folder.
func tempVariables(goos string) []string {
	if goos == "windows" {
		return []string{"TMPDIR", "TMP", "TEMP"}
	}
	return []string{"TMPDIR"}
}
