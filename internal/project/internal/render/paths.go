package render

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsFile reports whether path is a file, or a link to one.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// IsDir reports whether path is a folder, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsChart reports whether dir is a Helm chart.
func IsChart(dir string) bool { return IsFile(filepath.Join(dir, "Chart.yaml")) }

// IsKustomization reports whether dir has a kustomization file.
func IsKustomization(dir string) bool {
	return slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"},
		func(name string) bool { return IsFile(filepath.Join(dir, name)) })
}

func isKustomizationFile(path string) bool {
	return strings.EqualFold(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "kustomization")
}

// IsManifestFile goes by the file's name.
func IsManifestFile(path string) bool {
	return !strings.HasPrefix(filepath.Base(path), ".") &&
		slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// IsIgnored reports whether a folder never holds the project's manifests.
func IsIgnored(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") ||
		slices.Contains([]string{"vendor", "node_modules", "testdata"}, name) || IsOurOutput(dir)
}

// IsOurOutput keeps a published chart from being read back as the project's own.
func IsOurOutput(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() && strings.HasPrefix(e.Name(), ".apphost")
	})
}
