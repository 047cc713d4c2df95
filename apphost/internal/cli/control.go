package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
)

// withRun gives a command the running AppHost, and its one optional argument.
func withRun(h Host, do func(cmd *cobra.Command, run *control.Client, name string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		run, err := findRun(h, cmd)
		if err != nil {
			return err
		}
		return do(cmd, run, strings.Join(args, ""))
	}
}

func restartCommand(h Host) *cobra.Command {
	return &cobra.Command{
		Use: "restart [NAME]", Short: "Rebuild and restart a resource, or start one that is waiting", Args: cobra.MaximumNArgs(1),
		Long: `Restart rebuilds and restarts an operator or another resource, and returns once
it is ready. With no name it restarts all, each after those that it waits for.
It then runs no task again, and starts nothing that has an explicit start.`,
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, name string) error {
			return run.Restart(cmd.Context(), name)
		}),
	}
}

func stopCommand(h Host) *cobra.Command {
	return &cobra.Command{
		Use: "stop [NAME]", Short: "End the run and wait for its teardown, or stop one operator", Args: cobra.MaximumNArgs(1),
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, name string) error {
			if name == "" {
				return endRun(cmd, run)
			}
			return run.Stop(cmd.Context(), name)
		}),
	}
}

func waitCommand(h Host) *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "wait [NAME]", Short: "Wait until the run, or one resource, is ready", Args: cobra.MaximumNArgs(1),
		Long: `Wait returns once the run, or one of its resources, is ready, which it is not
while an edit is being built or has failed. It also waits for a run that has
not begun yet, and fails as soon as one that it has seen ends.`,
		Example: "  apphost run &\n  apphost wait --timeout 2m",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			find := func() (*control.Client, error) { return findRun(h, cmd) }
			_, err := control.AwaitReady(ctx, find, strings.Join(args, ""))
			switch _, gaveUp := errors.AsType[control.NotReadyError](err); {
			case gaveUp && cmd.Context().Err() != nil:
				return fmt.Errorf("interrupted while %w: %w", err, context.Cause(cmd.Context()))
			case gaveUp:
				return fmt.Errorf("not ready after %s: %w", timeout, err)
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Minute, "how long to wait, which may include a first build")
	return cmd
}
