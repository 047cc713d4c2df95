package main

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// exitWithParent ends this process once the test that started it has gone, as envtest puts it in a group that no signal to the test reaches.
// Linux's parent-death signal would come as soon as one thread of the test ends.
func exitWithParent(parent int, dir string) {
	for os.Getppid() == parent {
		time.Sleep(50 * time.Millisecond)
	}
	if madeByEnvtest(dir) {
		_ = os.RemoveAll(dir)
	}
	os.Exit(1)
}

// madeByEnvtest tells a folder that Stop would have removed from one that the suite chose.
func madeByEnvtest(dir string) bool {
	return filepath.Dir(dir) == filepath.Clean(os.TempDir()) && strings.HasPrefix(filepath.Base(dir), "k8s_test_framework_")
}
