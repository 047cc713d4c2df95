package main

import (
	"archive/tar"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"log"
	"net/http"
)

// chart is served as "greeting", in two versions that differ only in their number.
//
//go:embed chart
var chart embed.FS

func serveIndex(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, "apiVersion: v1\nentries:\n  greeting:\n")
	for _, version := range []string{"1.1.0", "1.0.0"} {
		fmt.Fprintf(w, "  - {name: greeting, version: %s, urls: [greeting/%[1]s]}\n", version)
	}
}

func serveChart(w http.ResponseWriter, r *http.Request) {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	metadata := fmt.Appendf(nil, "apiVersion: v2\nname: greeting\nversion: %q\n", r.PathValue("version"))
	headerErr := archive.WriteHeader(&tar.Header{Name: "chart/Chart.yaml", Mode: 0o644, Size: int64(len(metadata))})
	_, err := archive.Write(metadata)
	if err := errors.Join(headerErr, err, archive.AddFS(chart), archive.Close(), zipped.Close()); err != nil {
		log.Printf("serving the chart: %v", err)
	}
}
