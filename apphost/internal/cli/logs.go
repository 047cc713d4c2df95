package cli

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/logs"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func logsCommand(h Host) *cobra.Command {
	var follow, asJSON bool
	cmd := &cobra.Command{
		Use: "logs [NAME]", Short: "Print the recent output of the running operators", Args: cobra.MaximumNArgs(1),
		Example: "  apphost logs -f --level warn\n  apphost logs --raw --filter default/my-widget",
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, name string) error {
			out := newLogOutput(cmd, name != "")
			err := run.Logs(cmd.Context(), name, follow, out.print)
			return errors.Join(err, out.text.Close())
		}),
	}
	followFlag(cmd, &follow)
	jsonFlag(cmd, &asJSON)
	logFlags(cmd)
	return cmd
}

// logFlags adds the flags that logOptions reads.
func logFlags(cmd *cobra.Command) {
	cmd.Flags().Var(new(levelFlag), "level", "show only logs of this `LEVEL` or above: debug, info, warn or error")
	cmd.Flags().String("filter", "", "show only logs that hold `TEXT`, such as an object's name, in any case")
	cmd.Flags().Bool("raw", false, "show logs as they were written, which is the default off a terminal")
}

func logOptions(cmd *cobra.Command) progress.LogOptions {
	var options progress.LogOptions
	options.Filter.Level = cmd.Flag("level").Value.String()
	options.Filter.Text, _ = cmd.Flags().GetString("filter")
	if raw, _ := cmd.Flags().GetBool("raw"); raw {
		options.Style = progress.Raw
	} else if cmd.Flags().Changed("raw") {
		options.Style = progress.Short
	}
	return options
}

type levelFlag string

func (l *levelFlag) String() string { return string(*l) }

// Type ends the sentence that refuses a value.
func (l *levelFlag) Type() string { return "level: debug, info, warn or error" }

func (l *levelFlag) Set(value string) error {
	value = strings.ToLower(value)
	if value == "warning" {
		value = "warn"
	}
	if !slices.Contains(logs.Levels, value) {
		return errors.New("no such level")
	}
	*l = levelFlag(value)
	return nil
}

// logOutput prints the lines of a run or of a release.
type logOutput struct {
	text *progress.LogWriter
	// json is nil without --json.
	json      *json.Encoder
	filter    logs.Filter
	selectors map[string]*logs.Selector
}

func newLogOutput(cmd *cobra.Command, oneSource bool) *logOutput {
	options := logOptions(cmd)
	options.Unnamed = oneSource
	out := &logOutput{text: progress.NewLogWriter(cmd.Context(), cmd.OutOrStdout(), options), filter: options.Filter}
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		out.json, out.selectors = json.NewEncoder(results(cmd)), map[string]*logs.Selector{}
	}
	return out
}

func (o *logOutput) print(line control.Line) error {
	if o.json == nil {
		return o.text.Add(line.Source, line.Text, line.Time)
	}
	if o.selectors[line.Source] == nil {
		o.selectors[line.Source] = &logs.Selector{Filter: o.filter}
	}
	if !o.selectors[line.Source].Selects(line.Text) {
		return nil
	}
	return o.json.Encode(line)
}
