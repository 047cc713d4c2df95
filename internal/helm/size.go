package helm

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
)

// MaxRecord is the size of a Secret, in which Helm keeps each revision of a release.
const MaxRecord = 1 << 20

// RecordSize returns the size of the record that installing the chart would write.
func RecordSize(files Chart, name, namespace string, values map[string]any) (int, error) {
	c, err := files.load()
	if err != nil {
		return 0, err
	}
	install := action.NewInstall(&action.Configuration{Log: discard})
	install.ReleaseName, install.Namespace = name, namespace
	install.DryRun, install.ClientOnly = true, true
	install.KubeVersion = new(offlineVersion)
	rendered, err := install.Run(c, values)
	if err != nil {
		return 0, fmt.Errorf("rendering the chart: %w", err)
	}
	// As Helm's storage driver encodes it.
	var compressed counter
	zip, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	if err := json.NewEncoder(zip).Encode(rendered); err != nil {
		return 0, err
	}
	err = zip.Close()
	return base64.StdEncoding.EncodedLen(int(compressed)), err
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}
