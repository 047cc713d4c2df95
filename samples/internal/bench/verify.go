//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// verify times the whole command on the quickstart, and takes the times of its faults from its own report.
func (b *bench) verify() error {
	p, err := b.plain("verified")
	if err != nil {
		return err
	}
	var typical, slowest []float64
	medians, err := b.alternate(func() (sample, error) {
		var printed string
		s, err := timed(func() (err error) {
			printed, err = output(b.ctx, p.dir, words("apphost verify --json"))
			return err
		})
		if err != nil {
			return s, err
		}
		faults, err := faultSeconds(printed)
		if err == nil {
			typical, slowest = append(typical, median(faults)), append(slowest, slices.Max(faults))
		}
		return s, err
	})
	if err != nil {
		return err
	}
	b.report.limit("`apphost verify` of the quickstart", medians[0].seconds, 60, " s")
	b.report.limit("Its median fault", median(typical[1:]), 2, " s")
	b.report.limit("Its slowest fault", median(slowest[1:]), 2, " s")
	return nil
}

// faultSeconds finds the report among the lines of progress.
func faultSeconds(printed string) (seconds []float64, err error) {
	var report struct {
		Cases []struct {
			Scenario string
			Seconds  float64
		}
	}
	start := max(strings.Index(printed, `{"version"`), 0)
	if err := json.NewDecoder(strings.NewReader(printed[start:])).Decode(&report); err != nil {
		return nil, err
	}
	for _, c := range report.Cases {
		if c.Scenario != "create" {
			seconds = append(seconds, c.Seconds)
		}
	}
	if len(seconds) == 0 {
		return nil, errors.New("verify has tried no fault")
	}
	return seconds, nil
}
