package project

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
)

const nameManifests = "name the manifests with --manifests or WithManifests"

var chartPlaces = []string{
	".", "chart", "charts", "helm", "chart/*", "charts/*", "helm/*", "helm-chart", "helm-charts/*",
	"deploy/*", "deploy/chart*/*", "deploy/helm/*", "config/helm/*", "config/chart*/*", "dist/chart",
}

// findManifests returns where the project keeps its own manifests, or nothing.
func findManifests(spec model.Source) ([]string, error) {
	if dir := filepath.Join(spec.Dir, "config", "default"); isKustomization(dir) {
		return []string{dir}, nil
	}
	if chart, err := findChart(spec); chart != "" || err != nil {
		return []string{chart}, err
	}
	var dirs []string
	for _, name := range []string{"config", "deploy", "manifests"} {
		dir := filepath.Join(spec.Dir, name)
		if len(filesContaining(dir, "apiVersion", "metadata")) > 0 {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

func findChart(spec model.Source) (string, error) {
	var charts []string
	for _, place := range chartPlaces {
		// Through an FS, so that the folder's own name is not read as a pattern.
		found, _ := fs.Glob(os.DirFS(spec.Dir), filepath.ToSlash(filepath.Join(place, "Chart.yaml")))
		for _, file := range found {
			if dir := filepath.Join(spec.Dir, filepath.Dir(file)); !isOurOutput(dir) && !slices.Contains(charts, dir) {
				charts = append(charts, dir)
			}
		}
		if len(charts) > 0 && place == "." {
			break
		}
	}
	switch {
	case len(charts) == 0:
		return "", nil
	case len(charts) == 1:
		return charts[0], nil
	}
	for _, chart := range charts {
		if filepath.Base(chart) == spec.Name {
			return chart, nil
		}
	}
	return "", fmt.Errorf("the project has several charts (%s): %s", strings.Join(charts, ", "), nameManifests)
}

// isOurOutput keeps a published chart from being read back as the project's own.
func isOurOutput(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() && strings.HasPrefix(e.Name(), ".apphost")
	})
}

func isKustomization(dir string) bool {
	return slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"},
		func(name string) bool { return isFile(filepath.Join(dir, name)) })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isManifestFile(path string) bool {
	return !strings.HasPrefix(filepath.Base(path), ".") &&
		slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// holdsNoManifests reports whether a folder met during a search is to be passed over.
func holdsNoManifests(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") ||
		slices.Contains([]string{"vendor", "node_modules", "testdata", "test", "samples"}, name) || isOurOutput(dir)
}

// filesContaining lists the manifest files under root that have all of the words.
func filesContaining(root string, words ...string) []string {
	var files []string
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil:
		case entry.IsDir() && name != "." && holdsNoManifests(path):
			return fs.SkipDir
		case !entry.IsDir() && isManifestFile(path):
			// A file that cannot be read is listed, so that reading it reports why.
			data, err := manifest.ReadFile(path)
			if err != nil || !slices.ContainsFunc(words, func(word string) bool { return !bytes.Contains(data, []byte(word)) }) {
				files = append(files, path)
			}
		}
		return nil
	})
	return files
}
