package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/verdict"
)

// planned is a case and its place in the report.
type planned struct {
	testCase
	scenario string
	// rank is its place among its scenario's cases.
	rank int
}

func (p planned) fullID() string { return strings.TrimSuffix(p.scenario+":"+p.id, ":") }

// verifier is one command.
type verifier struct {
	Input
	results
	// present are the operators of the first run.
	present []*Operator
	// deadline is the end of the budget.
	deadline time.Time
	shown    bool
}

// Verify tries the cases, and has Show print the report. Its error is for what keeps it from trying, such as code that does not compile.
func Verify(ctx context.Context, in Input) error {
	v := &verifier{Input: in, results: newResults(in)}
	err := in.Host(ctx, false, v.tryAll)
	if err == nil && in.From != "" && v.chosen(upgradeScenario, upgradeScenario) && !v.shown {
		err = v.tryUpgrade(ctx)
	}
	if doubt, ok := errors.AsType[Doubt](err); ok {
		v.doubt(doubt.Error())
		err = nil
	}
	if err != nil && len(v.report.Cases) == 0 || v.shown {
		return err
	}
	if _, usage := errors.AsType[console.UsageError](err); usage {
		return err
	}
	if err != nil {
		v.doubt(err.Error())
	}
	return v.show(ctx)
}

func (v *verifier) show(ctx context.Context) error {
	if ctx.Err() != nil {
		v.doubt("verify was interrupted")
	}
	v.shown = true
	v.Progress.Flush(ctx)
	return v.Show(v.finish())
}

func (v *verifier) chosen(scenario, id string) bool {
	return len(v.Cases) == 0 || slices.Contains(v.Cases, scenario) || slices.Contains(v.Cases, id)
}

func (v *verifier) tryAll(ctx context.Context, run *Run) error {
	v.deadline = time.Now().Add(v.Budget)
	s, notes, err := newStage(ctx, run, v.Options)
	v.note(notes...)
	if err != nil {
		return Doubt{err}
	}
	v.seeded(s.seeds)
	defer v.masked(s)
	first := planned{testCase: testCase{fault: "create the seeds, and wait for rest", try: create}, scenario: createScenario}
	j := v.newJudge(s)
	j.repeats = min(j.repeats, 1)
	if !v.chosen(createScenario, createScenario) {
		j.repeats, j.try = 1, s.resetAndAttempt
	}
	v.decide(ctx, &j, first, "")
	if s.reference.Runs() < 2 {
		v.note("No fault was tried, since that takes an operator that comes to rest.")
		return v.stay(ctx)
	}
	v.present = s.Operators
	for _, o := range s.Operators {
		if o.NoRoles {
			v.note(fmt.Sprintf("The rights of operator %q are not judged, as its project defines no role.", o.Name))
		}
		if !s.hasWritten(o) {
			v.doubt(s.idle(o))
		}
	}
	plan, err := v.plan(s)
	if err != nil {
		return err
	}
	j = v.newJudge(s)
	for i, p := range plan {
		switch {
		case ctx.Err() != nil:
			v.untried(p, "verify was interrupted")
		case time.Now().After(v.deadline):
			v.untried(p, fmt.Sprintf("the budget of %s was spent", v.Budget))
		default:
			v.decide(ctx, &j, p, fmt.Sprintf("%d of %d, ", i+1, len(plan)))
		}
	}
	if v.From != "" && v.chosen(upgradeScenario, upgradeScenario) {
		return nil
	}
	v.masked(s)
	return v.stay(ctx)
}

// plan takes one case of each scenario in turn, so that a budget covers all of them before it goes deep in one.
func (v *verifier) plan(s *stage) (plan []planned, err error) {
	all := []string{createScenario, upgradeScenario}
	for _, scenario := range scenarios {
		cases := scenario.cases(s)
		if len(cases) == 0 && v.chosen(scenario.name, "") {
			v.note(fmt.Sprintf("The scenario %s has no case, as the operator does nothing that it applies to.", scenario.name))
		}
		for rank, c := range cases {
			p := planned{testCase: c, scenario: scenario.name, rank: rank}
			all = append(all, p.fullID())
			if v.chosen(p.scenario, p.fullID()) {
				plan = append(plan, p)
			}
		}
	}
	for _, wanted := range v.Cases {
		if !slices.Contains(all, wanted) && !slices.Contains(Scenarios(), wanted) {
			return nil, console.UsageError{Err: fmt.Errorf("--case: with these seeds there is no case %s. There are:\n    %s",
				wanted, strings.Join(all[2:], "\n    "))}
		}
	}
	if v.Stay && len(plan) > 1 {
		return nil, console.UsageError{Err: fmt.Errorf("--case %s has %d cases: name one, such as %s", v.Cases[0], len(plan), plan[0].fullID())}
	}
	if len(plan) == 0 && !v.chosen(createScenario, "") && !v.chosen(upgradeScenario, "") {
		v.doubt("--case leaves nothing to try")
	}
	slices.SortStableFunc(plan, func(a, b planned) int { return a.rank - b.rank })
	return plan, nil
}

func (s *stage) resetAndAttempt(ctx context.Context, c testCase, timeout time.Duration, repeat bool) attempt {
	if err := s.reset(ctx); err != nil {
		return attempt{err: err}
	}
	return s.attempt(ctx, c, timeout, repeat)
}

func (v *verifier) newJudge(s *stage) judge {
	j := judge{settle: v.Settle, stage: s, repeats: 2, try: s.resetAndAttempt, repeating: func(last result, timeout time.Duration) {
		problem, _, _ := strings.Cut(last.problem, "\n")
		v.Progress.Infof("Trying it again, and giving the operator %s, since %s", timeout, problem)
	}}
	if v.Stay {
		j.repeats = 0
		j.try = func(ctx context.Context, c testCase, timeout time.Duration, repeat bool) attempt {
			if err := errors.Join(s.reset(ctx), s.Attach(ctx)); err != nil {
				return attempt{err: err}
			}
			return s.attempt(ctx, c, timeout, repeat)
		}
	}
	return j
}

func (v *verifier) decide(ctx context.Context, j *judge, p planned, place string) {
	began := time.Now()
	step := v.Progress.Step("%s%s", place, p.fullID())
	a, sameAs := j.decide(ctx, p.testCase)
	if ctx.Err() != nil {
		_ = step.Done(context.Canceled)
		v.untried(p, "verify was interrupted")
		return
	}
	c := v.add(p, a, sameAs, time.Since(began))
	switch c.Outcome {
	case verdict.Passed:
		_ = step.Done(nil)
	case verdict.Failed:
		j.failed = append(j.failed, c)
		_ = step.Done(errors.New(c.Reason))
	default:
		_ = step.Done(context.Canceled)
		v.Progress.Infof("%s is %s: %s", c.ID, c.Outcome, c.Reason)
	}
}

// tryUpgrade gives each attempt clusters of its own, since an upgrade of CRDs cannot be undone. The user has asked for it, so no budget holds it back.
func (v *verifier) tryUpgrade(ctx context.Context) error {
	p := planned{scenario: upgradeScenario, testCase: testCase{
		fault: fmt.Sprintf("bring the operator of %s to rest, then upgrade", v.From),
		try:   func(ctx context.Context, t *trial) (result, error) { return upgrade(ctx, t, v.present) },
	}}
	if v.present == nil || ctx.Err() != nil {
		v.untried(p, "the present operator has not come to rest")
		return nil
	}
	onStage := func(use func(context.Context, *stage) error) error {
		return v.Host(ctx, true, func(ctx context.Context, run *Run) error {
			s, _, err := newStage(ctx, run, v.Options)
			if err != nil {
				return Doubt{err}
			}
			return use(ctx, s)
		})
	}
	if v.Stay {
		return onStage(func(ctx context.Context, s *stage) error {
			j := v.newJudge(s)
			v.decide(ctx, &j, p, "")
			return v.stay(ctx)
		})
	}
	j := v.newJudge(nil)
	j.repeats = 1
	j.try = func(_ context.Context, c testCase, timeout time.Duration, repeat bool) (a attempt) {
		err := onStage(func(ctx context.Context, s *stage) error {
			a = s.attempt(ctx, c, timeout, repeat)
			return nil
		})
		if err != nil {
			return attempt{err: fmt.Errorf("at %s: %w", v.From, err)}
		}
		return a
	}
	v.decide(ctx, &j, p, "")
	return nil
}

// stay shows the report while the run is still up, and waits for the user.
func (v *verifier) stay(ctx context.Context) error {
	if !v.Stay {
		return nil
	}
	if err := v.show(ctx); err != nil {
		return err
	}
	status, _ := v.Progress.Journal().Status()
	v.Progress.Infof("The cluster stays as the case left it. Press Ctrl-C to stop.\nDashboard: %s\nKubeconfig: %s", status.Dashboard, status.Kubeconfig)
	<-ctx.Done()
	return nil
}
