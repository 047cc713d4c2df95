// Package prebuilt finds a control plane that needs no compiling.
package prebuilt

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Variable names the control plane's program.
const Variable = "APPHOST_CONTROL_PLANE"

// Name is the file name of the control plane's program.
func Name() string {
	if runtime.GOOS == "windows" {
		return "apphost-control-plane.exe"
	}
	return "apphost-control-plane"
}

// Find returns the absolute path of the one that Variable names, else of the one next to this program, else "".
func Find() (string, error) {
	if named := os.Getenv(Variable); named != "" {
		if !IsFile(named) {
			return "", fmt.Errorf("%s names %s, which is not a file", Variable, named)
		}
		return filepath.Abs(named)
	}
	self, err := os.Executable()
	if err == nil {
		// What is on PATH may be a link into the unpacked archive.
		self, err = filepath.EvalSymlinks(self)
	}
	if beside := filepath.Join(filepath.Dir(self), Name()); err == nil && IsFile(beside) {
		return beside, nil
	}
	return "", nil
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
