package verify

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/verdict"
)

// maxValue and maxText are how much of a field's value, and of a message, a report quotes.
const maxValue, maxText = 200, 2000

// results makes the report, and masks secrets on the way in.
type results struct {
	report  *verdict.Report
	began   time.Time
	secrets *event.Secrets
	replay  func(id string) string
}

func newResults(in Input) results {
	report := &verdict.Report{
		Version: verdict.Version, Reasons: []string{}, Seeds: []string{}, Masked: []string{},
		Notes: append([]string{}, in.Notes...), Cases: []verdict.Case{},
	}
	return results{report: report, began: time.Now(), secrets: &in.Progress.Journal().Secrets, replay: in.Replay}
}

func (r results) clip(texts []string) []string {
	clipped := []string{}
	for _, text := range texts {
		clipped = append(clipped, r.secrets.Clip(text, maxText))
	}
	return clipped
}

func (r results) note(notes ...string) { r.report.Notes = append(r.report.Notes, r.clip(notes)...) }

func (r results) doubt(reason string) {
	r.report.Reasons = append(r.report.Reasons, r.secrets.Mask(reason))
}

func (r results) seeded(seeds []seed) {
	for _, s := range seeds {
		r.report.Seeds = append(r.report.Seeds, s.ref().String())
	}
}

func (r results) masked(s *stage) {
	if s.reference.Runs() > 1 {
		r.report.Masked = r.clip(s.reference.Masked())
	}
}

func (r results) untried(p planned, reason string) {
	r.report.Cases = append(r.report.Cases, verdict.Case{ID: p.fullID(), Scenario: p.scenario, Fault: p.fault, Outcome: verdict.Untried, Reason: reason})
}

func (r results) add(p planned, a attempt, sameAs string, took time.Duration) verdict.Case {
	c := verdict.Case{
		ID: p.fullID(), Scenario: p.scenario, Fault: p.fault, Outcome: verdict.Passed, Seconds: seconds(took),
		Findings: a.findings, Advice: r.clip(a.advice), SameAs: sameAs, Timelines: a.timelines,
	}
	switch _, skipped := errors.AsType[skip](a.err); {
	case skipped:
		c.Outcome, c.Reason = verdict.Skipped, a.err.Error()
	case a.err != nil:
		c.Outcome, c.Reason = verdict.Inconclusive, a.err.Error()
	case a.problem != "":
		c.Outcome, c.Reason = verdict.Failed, a.problem
		for _, d := range a.differences {
			d.Path, d.Detail = r.secrets.Mask(d.Path), r.secrets.Clip(d.Detail, maxText)
			d.From, d.To = r.secrets.Clip(d.From, maxValue), r.secrets.Clip(d.To, maxValue)
			c.Differences = append(c.Differences, d)
		}
	default:
		for _, f := range a.findings {
			c.Advice = append(c.Advice, "It ends well, but on the way there was a finding: "+f.Summary)
		}
	}
	c.Reason = r.secrets.Mask(c.Reason)
	if c.Outcome == verdict.Failed || c.Outcome == verdict.Inconclusive {
		c.Replay = r.secrets.Mask(r.replay(c.ID))
	}
	r.report.Cases = append(r.report.Cases, c)
	return c
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*100) / 100 }

// finish puts the cases into the order of the scenarios, and sums them up.
func (r results) finish() *verdict.Report {
	report, order := r.report, Scenarios()
	slices.SortStableFunc(report.Cases, func(a, b verdict.Case) int { return slices.Index(order, a.Scenario) - slices.Index(order, b.Scenario) })
	untried := slices.DeleteFunc(report.Scenarios(), func(name string) bool {
		return report.Count(name, verdict.Passed, verdict.Failed, verdict.Inconclusive, verdict.Skipped) > 0
	})
	if len(untried) > 0 {
		r.doubt(fmt.Sprintf("no case was tried of %s", some(untried)))
	}
	report.Seconds = seconds(time.Since(r.began))
	switch {
	case len(report.With(verdict.Failed)) > 0:
		report.Outcome = verdict.Failed
	case len(report.Reasons) > 0 || len(report.With(verdict.Inconclusive)) > 0:
		report.Outcome = verdict.Inconclusive
	default:
		report.Outcome = verdict.Passed
	}
	return report
}
