package source

import (
	"context"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// maxHelpTimeouts is 2 since a first timeout may be a busy machine's. A program
// that times out again ignores --help, and each further question would start it for real.
const maxHelpTimeouts = 2

// helpCache asks an operator for its flags when its program has changed.
type helpCache struct {
	help     launch.Help
	answered string // the digest of the program and its subcommand
	timeouts int
}

func (c *helpCache) of(ctx context.Context, v *Version, report *progress.Resource) (launch.Help, error) {
	args, _ := v.Main.Layout.ArgsOf(v.Project.Container())
	subcommand := launch.Subcommand(append(args, v.Args...))
	question := strings.Join(append([]string{v.Program.Digest}, subcommand...), " ")
	if question == c.answered || c.timeouts >= maxHelpTimeouts {
		return c.help, nil
	}
	help, timedOut, err := launch.AskHelp(ctx, v.Program.Path, subcommand, literalEnv(v))
	switch {
	case err != nil:
		return nil, err
	case timedOut:
		c.timeouts++
		report.WarnOnce("it did not answer --help in time, so only the flags that its Deployment passes are known")
		if len(help) > len(c.help) {
			c.help = help
		}
	default:
		c.help, c.answered, c.timeouts = help, question, 0
	}
	return c.help, nil
}

// literalEnv is for asking --help. A program that starts for real instead must
// still see the addresses that the AppHost has put in place of its defaults.
func literalEnv(v *Version) []string {
	var env []string
	for _, variable := range slices.Concat(v.Project.Container().Env, v.Env) {
		if variable.ValueFrom == nil {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	return env
}
