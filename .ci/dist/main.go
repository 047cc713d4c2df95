// Dist writes a release archive for each GOOS/GOARCH that it is given, and their
// checksums. It runs in the repository's root.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	version := flag.String("version", "devel", "the version in the archives' names")
	ldflags := flag.String("ldflags", "", "the linker's flags for the apphost program")
	flag.Parse()
	if err := dist("dist", *version, *ldflags, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func dist(dir, version, ldflags string, platforms []string) error {
	if err := checkPlatforms(platforms); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		fmt.Fprintf(os.Stderr, "Building for %s, which takes minutes the first time\n", platform)
		goos, goarch, _ := strings.Cut(platform, "/")
		files, err := build(goos, goarch, ldflags)
		if err != nil {
			return fmt.Errorf("building for %s: %w", platform, err)
		}
		data, extension, err := pack(goos, files)
		if err != nil {
			return err
		}
		name := strings.Join([]string{"apphost", strings.ReplaceAll(version, "/", "-"), goos, goarch}, "_") + extension
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "checksums.txt"), sums, 0o644)
}

// checkPlatforms spares finding a typo after minutes of compiling.
func checkPlatforms(platforms []string) error {
	if len(platforms) == 0 {
		return errors.New("PLATFORMS is empty: name some, as in PLATFORMS=linux/amd64")
	}
	known, err := exec.Command("go", "tool", "dist", "list").Output()
	if err != nil {
		return fmt.Errorf("go tool dist list: %w", err)
	}
	for _, platform := range platforms {
		if !strings.Contains("\n"+string(known), "\n"+platform+"\n") {
			return fmt.Errorf("%q is not a platform: \"go tool dist list\" names them, as in linux/amd64", platform)
		}
	}
	return nil
}

func build(goos, goarch, ldflags string) ([]file, error) {
	dir, err := os.MkdirTemp("", "dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	exe := ""
	if goos == "windows" {
		exe = ".exe"
	}
	apphost, controlPlane := filepath.Join(dir, "apphost"+exe), filepath.Join(dir, "apphost-control-plane"+exe)
	inControlPlane := []string{"sh", "environments/embedded/controlplane.sh"}
	var modules strings.Builder
	for _, command := range [][]string{
		{"go", "build", "-ldflags=" + ldflags, "-o", apphost, "./cmd/apphost"},
		slices.Concat(inControlPlane, []string{"go", "build", "-o", controlPlane}),
		slices.Concat(listModules, []string{"./cmd/apphost"}),
		slices.Concat(inControlPlane, listModules),
		{"go", "list", "-f", "Go {{.Root}}", "runtime"},
	} {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch), &modules, os.Stderr
		if err := cmd.Run(); err != nil {
			return nil, err
		}
	}
	files := []file{{name: apphost, mode: 0o755}, {name: controlPlane, mode: 0o755}, {name: "README.md", mode: 0o644}}
	for i, f := range files {
		if files[i].data, err = os.ReadFile(f.name); err != nil {
			return nil, err
		}
		files[i].name = filepath.Base(f.name)
	}
	text, err := notices(modules.String())
	return append(files, file{"THIRD-PARTY-NOTICES.txt", 0o644, text}), err
}
