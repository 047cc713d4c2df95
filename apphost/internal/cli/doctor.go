package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/doctor"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func doctorCommand(h Host) *cobra.Command {
	var asJSON, fix bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine and the projects",
		Long: `Doctor checks the tools on this machine, then reads and compiles each operator.
It connects to no cluster, runs no operator and, without --fix, writes nothing to
a project.

It exits with 1 if a check fails. What only some environments need is a note.`,
		Example: "  apphost doctor\n  apphost doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := examine(h, cmd, fix)
			if err != nil {
				return err
			}
			if asJSON {
				err = json.NewEncoder(results(cmd)).Encode(report)
			} else {
				err = report.Print(results(cmd))
			}
			if err != nil {
				return err
			}
			return report.Err()
		},
	}
	jsonFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&fix, "fix", false, "change the go.mod and .gitignore files of an AppHost from init, so that it can be committed")
	return cmd
}

func examine(h Host, cmd *cobra.Command, fix bool) (doctor.Report, error) {
	ctx := cmd.Context()
	// A state folder of its own leaves the real one, and a run that is using it, alone.
	scratch, err := process.NewTempDir("", "doctor")
	if err != nil {
		return doctor.Report{}, fmt.Errorf("the temporary folder cannot be written: %w: set TMPDIR to one that can", err)
	}
	defer scratch.Remove()
	app, err := h.ResolveIn(scratch.Path)
	findings := append(doctor.Machine(ctx), doctor.Declaration(app, err))
	if err == nil {
		findings = append(findings, doctor.Committed(app, fix)...)
		reporter := progress.New(cmd.ErrOrStderr())
		for _, o := range app.Operators {
			if ctx.Err() != nil {
				break
			}
			step := reporter.Step("Checking %s", o.Name)
			findings = append(findings, doctor.Operator(ctx, *o)...)
			_ = step.Done(ctx.Err())
		}
	}
	return doctor.Report{Findings: findings}, context.Cause(ctx)
}
