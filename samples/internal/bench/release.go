//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"
)

// release takes off what the go command needs to find both programs up to date, which is all that is left of compiling.
func (b *bench) release() error {
	omni, out := &project{dir: filepath.Join(b.samples, "omni")}, filepath.Join(b.dir, "release")
	whole := func() (sample, error) {
		s, err := b.command(omni, []string{"apphost", "release", "v1.0.0", "--olm", "--project", ".", "-o", out})()
		return s, errors.Join(err, os.RemoveAll(out))
	}
	var builds [][]string
	for _, arch := range []string{"amd64", "arm64"} {
		builds = append(builds, []string{
			"env", "CGO_ENABLED=0", "GOARCH=" + arch,
			"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", out + "-" + arch, "./cmd",
		})
	}
	medians, err := b.alternate(whole, b.command(omni, builds...))
	if err != nil {
		return err
	}
	b.report.limit("`apphost release --olm` of the omni sample, with nothing to compile", medians[0].seconds, 0, " s")
	b.report.limit("The same without the time of its two `go build` commands", medians[0].seconds-medians[1].seconds, 2, " s")
	return nil
}
