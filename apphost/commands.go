package apphost

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func (a *App) command() *cobra.Command {
	root := &cobra.Command{
		Use:   "apphost",
		Short: "Run, publish and deploy Go Kubernetes operators",
		// With a function to run, an unknown command reaches Args and counts as a usage error.
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,

		SuggestionsMinimumDistance: 2,
	}
	root.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return fmt.Errorf("unknown command %q", args[0])
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(a.runCommand(), a.publishCommand(), a.deployCommand(), a.destroyCommand(), a.doctorCommand(), versionCommand())
	root.AddCommand(a.cleanCommand(), a.statusCommand(), a.logsCommand(), a.eventsCommand(), a.waitCommand())
	root.AddCommand(a.restartCommand(), a.stopCommand(), a.kubeconfigCommand())
	for _, customize := range a.customize {
		customize(root)
	}
	root.InitDefaultCompletionCmd()
	markUsageErrors(root)
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return console.UsageError{Err: fmt.Errorf("%w\nSee \"%s --help\"", err, cmd.CommandPath())}
}

func markUsageErrors(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return usageError(cmd, err)
			}
			return nil
		}
	}
	if cmd.HasSubCommands() && !cmd.Runnable() {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		markUsageErrors(sub)
	}
}

// results is a command's standard output. It does not keep the command from heeding a signal when nothing reads it.
func results(cmd *cobra.Command) io.Writer {
	return progress.Interruptible(cmd.Context(), cmd.OutOrStdout())
}

func jsonFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "json", false, "print the result as JSON")
}

func yesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "do not ask")
}

type versionInfo struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			v := versionInfo{Version: moduleVersion(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(v)
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "apphost %s (%s, %s)\n", v.Version, v.Go, v.Platform)
			return err
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func moduleVersion() string {
	if declare.Version != "" {
		return declare.Version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == declare.Module && module.Replace == nil && strings.HasPrefix(module.Version, "v") {
				return module.Version
			}
		}
	}
	return "devel"
}
