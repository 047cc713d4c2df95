package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode"
)

// exitCodes are by the outcome of verify.
var exitCodes = map[verdict.Outcome]int{verdict.Failed: 1, verdict.Inconclusive: 3}

type verifyFlags struct {
	runmode.VerifySettings
	asJSON bool
	junit  string
}

func verifyCommand(h Host) *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Try crashes, conflicts, late watches and deletions on the operators",
		Long: `Verify creates the run's seeds, or else the project's samples, and learns what the
operators make of them. It then does that again for each fault: a restart, a kill
after each write, a conflict, a lost reply, late watches and deletions. It reports
the faults after which the operators repeatedly fail to reach the same end.

It works only in throw-away embedded clusters with simulated nodes, whatever the
AppHost declares. The operators' own outside calls are REAL, and are made again
for every case: point them at a test account or a simulator first.

It exits with 0 if all that was tried has passed, with 1 for a failure, and with 3
if it is inconclusive, as for an operator that calls its pods.`,
		Example: "  apphost verify\n  apphost verify --from v1.2.0 --junit verify.xml\n" +
			"  apphost verify --case kill:create:configmaps/hello --dashboard",
		Args: func(cmd *cobra.Command, args []string) error {
			return errors.Join(cobra.NoArgs(cmd, args), flags.check(cmd))
		},
		RunE: withSession(h, func(cmd *cobra.Command, s session, _ []string) error { return flags.run(cmd, s) }),
	}
	set := cmd.Flags()
	set.StringArrayVar(&flags.Seeds, "seed", nil, "create the resources at `PATH`, in place of the run's seeds or the project's samples")
	set.StringVar(&flags.From, "from", "", "also try an upgrade from the operators of the git `REF`")
	set.DurationVar(&flags.Budget, "budget", 10*time.Minute, "begin no case after this `TIME`")
	set.DurationVar(&flags.Settle, "settle", 10*time.Second, "take an operator to be at rest after this `TIME` with no progress")
	set.StringArrayVar(&flags.Cases, "case", nil, "try only the case or the scenario `ID`")
	set.StringArrayVar(&flags.Ignore, "ignore", nil, "do not compare the `FIELD`, such as status.lastAction")
	set.BoolVar(&flags.Stay, "dashboard", false, "with one --case: try it once, and keep its cluster and the dashboard up until Ctrl-C")
	set.StringVar(&flags.Debug, "debug", "", "like --dashboard, and run under Delve, listening on `ADDRESS` or the next free port")
	set.BoolVar(&flags.NoWebhooks, "no-webhooks", false, "run without the operators' webhooks")
	set.StringVar(&flags.junit, "junit", "", "also write the result to `FILE` as JUnit XML")
	jsonFlag(cmd, &flags.asJSON)
	paramFlag(cmd)
	set.Lookup("debug").NoOptDefVal = "127.0.0.1:2345"
	return cmd
}

func (f *verifyFlags) check(cmd *cobra.Command) error {
	f.Stay = f.Stay || f.Debug != ""
	switch {
	case f.Budget <= 0:
		return errors.New("--budget leaves no time: give one such as 5m")
	case f.Settle < time.Second:
		return errors.New("--settle must be at least 1s, or a slow moment would look like a failure")
	case f.Stay && len(f.Cases) != 1:
		return errors.New("--dashboard and --debug are for one case: name it with --case")
	case cmd.Flags().Changed("from") && f.From == "":
		return errors.New("--from is empty: name a git ref, or leave the flag out")
	case slices.Contains(f.Cases, "upgrade") && f.From == "":
		return errors.New("--case upgrade needs --from")
	case slices.Contains(f.Seeds, ""):
		return errors.New("--seed is empty: name a file or a folder")
	}
	return nil
}

func (f verifyFlags) run(cmd *cobra.Command, s session) (err error) {
	if f.Seeds, err = seedPaths(f.Seeds, s.app); err != nil {
		return usageError(cmd, err)
	}
	// Finding out now spares minutes, and no earlier result stays to be taken for this one.
	if err := f.writeJUnit(&verdict.Report{Reasons: []string{"verify has not finished"}}); err != nil {
		return err
	}
	s.connector.providers = throwAway(s.connector.providers)
	f.Replay = func(id string) string { return replayCommand(cmd, s.console, id) }
	var outcome verdict.Outcome
	err = runmode.Verify(cmd.Context(), s.runInput(), f.VerifySettings, func(report *verdict.Report) error {
		outcome = report.Outcome
		if f.asJSON {
			return errors.Join(f.writeJUnit(report), json.NewEncoder(results(cmd)).Encode(report))
		}
		return errors.Join(f.writeJUnit(report), printVerdict(results(cmd), report))
	})
	if code := exitCodes[outcome]; err == nil && code != 0 {
		return console.ExitError{Code: code}
	}
	return err
}

func (f verifyFlags) writeJUnit(report *verdict.Report) error {
	if f.junit == "" {
		return nil
	}
	data, err := report.JUnit(describeCase)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(f.junit), 0o755)
	}
	if err == nil {
		err = os.WriteFile(f.junit, data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}

func seedPaths(typed []string, app *model.App) (paths []string, err error) {
	var projects []string
	for _, o := range app.Operators {
		projects = append(projects, o.Source.Dir)
	}
	for _, name := range typed {
		path, found := project.TypedPath(name, projects...)
		if !found {
			return nil, fmt.Errorf("--seed: there is no file or folder %s, here or in an operator's project", name)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// throwAway puts a new embedded cluster in the place of every environment. One that was embedded keeps its options, such as its version.
func throwAway(declared map[string]environments.Provider) map[string]environments.Provider {
	type embeddedProvider interface{ ThrowAway() environments.Provider }
	providers := map[string]environments.Provider{}
	for name, provider := range declared {
		if _, isEmbedded := provider.(embeddedProvider); !isEmbedded {
			provider = embedded.AddCluster(noHost{}, name).Provider()
		}
		providers[name] = provider.(embeddedProvider).ThrowAway()
	}
	return providers
}

// noHost gets at a provider without declaring its environment.
type noHost struct{}

func (noHost) AddEnvironment(name string, provider environments.Provider) *environments.Environment {
	return environments.New(name, provider)
}

// replayCommand repeats the flags that say what is verified, and none of those that say how it is shown.
func replayCommand(cmd *cobra.Command, user *console.Console, id string) string {
	words := []string{"apphost", "verify"}
	here, _ := os.Getwd()
	for _, flag := range user.HostFlags {
		if !slices.Contains([]string{"--project=" + here, "--apphost=" + here, "--apphost=" + filepath.Join(here, "apphost")}, flag) ||
			cmd.Flags().Changed("project") {
			words = append(words, flag)
		}
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains([]string{"case", "json", "junit", "budget", "dashboard", "debug", "project"}, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			// Once it is quoted, a secret with an apostrophe would no longer be recognised.
			words = append(words, "--"+flag.Name+"="+user.Progress.Redact(value))
		}
	})
	return shellescape.QuoteCommand(append(words, "--case", id))
}
