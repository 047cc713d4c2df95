package apphost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatorhost/operatorhost/internal/control"
)

func (a *App) waitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "wait [NAME]", Short: "Wait until the run, or one operator, is ready", Args: cobra.MaximumNArgs(1),
		Long:    "Wait returns once the run, or one of its operators, is ready. It also waits for a\nrun that has not begun yet, and fails as soon as one that it has seen ends.",
		Example: "  apphost run &\n  apphost wait --timeout 2m",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.wait(cmd.Context(), strings.Join(args, ""), timeout)
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Minute, "how long to wait, which may include a first build")
	return cmd
}

func (a *App) wait(ctx context.Context, name string, timeout time.Duration) error {
	var run *control.Client
	obstacle := control.ErrNotRunning
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (done bool, err error) {
		if run == nil {
			if run, err = a.findRun(); errors.Is(err, control.ErrNotRunning) {
				return false, nil
			} else if err != nil {
				return false, err
			}
		}
		status, err := run.Status(ctx)
		if err != nil {
			if ended, _ := run.Ended(); ended {
				return false, errors.New("the run ended before it was ready: its own output says why")
			}
			return false, nil
		}
		obstacle, err = notReady(status, name)
		return obstacle == nil, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("not ready after %s: %w", timeout, obstacle)
	}
	return err
}

// notReady says what is still in the way, or fails if waiting cannot help.
func notReady(status control.Status, name string) (obstacle, err error) {
	i := slices.IndexFunc(status.Resources, func(r control.Resource) bool {
		return r.Name == name || (name == "" && (r.State == control.Starting || r.State == control.Crashed))
	})
	switch {
	case name == "" && status.Ready:
		return nil, nil
	case name == "" && i < 0:
		return errors.New("the run is starting or ending"), nil
	case i < 0:
		return nil, fmt.Errorf("the run has nothing named %q: \"apphost status\" lists what it has", name)
	}
	r := status.Resources[i]
	obstacle = errors.New(strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", r.Name, r.State, r.Message), ": "))
	switch r.State {
	case control.Ready, control.Completed:
		return nil, nil
	case control.NotStarted:
		return nil, obstacle
	}
	return obstacle, nil
}
