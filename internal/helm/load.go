package helm

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/quiet"
)

// loadChart reads a folder or an archive, once its files are known to be within the limit on aliases.
func loadChart(path string) (*chart.Chart, error) {
	quiet.Log()
	if err := checkAliases(path, 0); err != nil {
		return nil, err
	}
	return loader.Load(path)
}

// maxChartDepth ends a loop of links, or of archives inside archives.
const maxChartDepth = 16

// checkAliases follows links, as Helm does, and leaves it to Helm to report what cannot be read.
func checkAliases(path string, depth int) error {
	info, err := os.Stat(path)
	if err != nil || depth > maxChartDepth {
		return nil
	}
	if info.Mode().IsRegular() && info.Size() <= manifest.MaxFileSize {
		data, _ := os.ReadFile(path)
		return checkFileAliases(data, path, depth)
	}
	if !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := checkAliases(filepath.Join(path, entry.Name()), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func checkFileAliases(data []byte, source string, depth int) error {
	const gzipMagic = "\x1f\x8b"
	if !bytes.HasPrefix(data, []byte(gzipMagic)) || depth > maxChartDepth {
		return manifest.CheckAliases(data, source)
	}
	files, _ := loader.LoadArchiveFiles(bytes.NewReader(data))
	for _, file := range files {
		if err := checkFileAliases(file.Data, source+"/"+file.Name, depth+1); err != nil {
			return err
		}
	}
	return nil
}
