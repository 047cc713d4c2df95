// Package prebuilt finds a control plane that needs no compiling.
package prebuilt

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
)

// Variable names the control plane's program.
const Variable = "APPHOST_CONTROL_PLANE"

// ProtocolFlag is the program's first argument. One that speaks another protocol refuses it.
const ProtocolFlag = "-protocol=2"

// Name is the file name of the control plane's program.
func Name() string {
	if runtime.GOOS == "windows" {
		return "apphost-control-plane.exe"
	}
	return "apphost-control-plane"
}

// Named returns the absolute path of the one that Variable names, or "".
func Named() (string, error) {
	named := os.Getenv(Variable)
	if named == "" {
		return "", nil
	}
	if !IsFile(named) {
		return "", fmt.Errorf("%s names %s, which is not a file", Variable, named)
	}
	return filepath.Abs(named)
}

// Beside returns the one next to this program, or "".
func Beside() string {
	self, _ := os.Executable()
	return nextTo(self)
}

// Installed returns those next to this program, next to the apphost on PATH, and on PATH. They may be of any release.
func Installed() []string {
	apphost, _ := exec.LookPath("apphost")
	found := []string{Beside(), nextTo(apphost)}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			found = append(found, filepath.Join(dir, Name()))
		}
	}
	return slices.DeleteFunc(found, func(path string) bool { return !IsFile(path) })
}

// nextTo follows links, as what is on PATH may lead into an unpacked archive.
func nextTo(program string) string {
	program, err := filepath.EvalSymlinks(program)
	if path := filepath.Join(filepath.Dir(program), Name()); err == nil && filepath.IsAbs(path) && IsFile(path) {
		return path
	}
	return ""
}

// BuiltFrom reports whether a program is of the source with this hash. controlplane.sh
// records that as a build tag, which can be read without running the program.
func BuiltFrom(program, hash string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-tags", Value: "source_" + hash})
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
