package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// outputVariable tells the process that --detach starts that it is the run itself, and where its output goes.
const outputVariable = "APPHOST_DETACHED_OUTPUT"

// checkDetach refuses what needs somebody to stay with the run.
func checkDetach(cmd *cobra.Command, command []string) error {
	if len(command) > 0 {
		return errors.New(`--detach takes no command: run that afterwards, with KUBECONFIG="$(apphost kubeconfig --path)"`)
	}
	if strict, _ := cmd.Flags().GetBool("strict"); strict {
		return errors.New(`--strict sets an exit code, which nobody gets from a detached run: use "apphost findings"`)
	}
	for _, name := range []string{"level", "filter", "raw"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf(`a detached run prints no logs: give --%s to "apphost logs"`, name)
		}
	}
	return nil
}

// detach starts this program again, away from the terminal, and shows that run's output until it is ready.
func detach(cmd *cobra.Command, s session) error {
	if _, err := control.Connect(s.app.ID); err == nil {
		return errors.New(`this AppHost is running already: "apphost status" shows that run, and "apphost stop" ends it`)
	}
	path := filepath.Join(s.app.StateDir, "detached.log")
	run, err := startDetached(s.app.Dir, path)
	if err != nil {
		return fmt.Errorf("starting the run: %w", err)
	}
	stopShowing := showOutput(cmd.ErrOrStderr(), path, 0)
	defer stopShowing()
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	go func() {
		<-run.Done()
		cancel()
	}()
	client, err := control.AwaitReady(ctx, func() (*control.Client, error) { return control.Connect(s.app.ID) }, "")
	if err != nil {
		return abandon(cmd.Context(), run)
	}
	status, err := client.Status(ctx)
	stopShowing()
	if err != nil {
		return err
	}
	s.console.Progress.Infof("%s", progress.ReadyText(status, `It runs in the background: "apphost logs -f" follows it, and "apphost stop" ends it.`))
	return nil
}

func startDetached(appDir, outputPath string) (*process.Detached, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	output, err := os.OpenFile(outputPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	run := exec.Command(self, os.Args[1:]...)
	run.Env = append(os.Environ(), outputVariable+"="+outputPath, declare.DirVariable+"="+appDir)
	run.Stdout, run.Stderr = output, output
	return process.Detach(run)
}

// abandon waits for the end of a run that did not become ready, which it first stops if the user has given up.
func abandon(ctx context.Context, run *process.Detached) error {
	select {
	case <-run.Done():
	case <-ctx.Done():
		run.Terminate()
		<-run.Done()
		return fmt.Errorf("stopped before it was ready: %w", context.Cause(ctx))
	}
	if run.ExitCode() > 0 {
		// The run has said why.
		return console.ExitError{Code: run.ExitCode()}
	}
	return errors.New("the run ended before it was ready")
}

// showOutput copies what a detached run writes after an offset, until stop is called. That may be called again.
func showOutput(out io.Writer, path string, offset int64) (stop func()) {
	file, err := os.Open(path)
	if err != nil {
		fmt.Fprintln(out, "warning: the run's output cannot be shown:", err)
		return func() {}
	}
	_, _ = file.Seek(offset, io.SeekStart)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer file.Close()
		for last := false; !last; {
			select {
			case <-time.After(50 * time.Millisecond):
			case <-ctx.Done():
				last = true
			}
			_, _ = io.Copy(out, file)
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// endRun shows the teardown of a detached run, as that names what was saved, deleted or left.
func endRun(cmd *cobra.Command, run *control.Client) error {
	status, err := run.Status(cmd.Context())
	if errors.Is(err, control.ErrNoAnswer) {
		return err
	}
	if info, err := os.Stat(status.Output); err == nil {
		defer showOutput(cmd.ErrOrStderr(), status.Output, info.Size())()
	}
	return run.End(cmd.Context())
}
