//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestFlagsGiveValuesToTheProjectsChart(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "op")
	testenv.Must(t, os.MkdirAll(filepath.Join(dir, "chart", "templates"), 0o755))
	for name, text := range map[string]string{
		"go.mod":                 "module op\n",
		"mine.yaml":              "a: file\nb: file\n",
		"chart/Chart.yaml":       "apiVersion: v2\nname: op\nversion: 1.0.0\n",
		"chart/templates/c.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {got: {{ .Values.a }}-{{ .Values.b }} }\n",
	} {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	start(t, dir, "publish", "-o", "out", "--chart-values", "mine.yaml", "--chart-set", "b=set").expect(0)
	written, err := os.ReadFile(filepath.Join(dir, "out", "chart", "templates", "configmap-c.yaml"))
	testenv.Must(t, err)
	testenv.Contains(t, string(written), "file-set")
}
