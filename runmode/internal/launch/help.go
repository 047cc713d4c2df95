package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/process"
)

// Flag is one entry of a program's --help.
type Flag struct {
	Bool    bool
	Default string
	// Listens says that its description speaks of an address or a port that the program serves on.
	Listens bool
}

// Help is the flags that a program lists, by name.
type Help map[string]Flag

// helpTimeout ends a program that takes no notice of --help.
const helpTimeout = 5 * time.Second

// AskHelp runs the program with --help after its subcommand. Since it may start
// for real instead, it gets an empty home, an empty kubeconfig and only env.
// If it had to be stopped, timedOut is set and help has only the flags that it had listed by then.
func AskHelp(ctx context.Context, program string, subcommand, env []string) (help Help, timedOut bool, err error) {
	home, err := os.MkdirTemp(filepath.Dir(program), "help")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(home)
	kubeconfig := filepath.Join(home, "kubeconfig")
	if err := os.WriteFile(kubeconfig, nil, 0o600); err != nil {
		return nil, false, err
	}
	cmd := exec.Command(program, append(subcommand[:len(subcommand):len(subcommand)], "--help")...)
	cmd.Dir = home
	cmd.Env = append(env[:len(env):len(env)], "HOME="+home, "USERPROFILE="+home, "TMPDIR="+home, "KUBECONFIG="+kubeconfig,
		"PATH="+os.Getenv("PATH"), "SYSTEMROOT="+os.Getenv("SYSTEMROOT"), "TMP="+home, "TEMP="+home)
	output := &cappedBuffer{}
	cmd.Stdout, cmd.Stderr = output, output
	limited, cancel := context.WithTimeout(ctx, helpTimeout)
	defer cancel()
	// Programs differ in what they exit with after --help.
	timedOut = errors.Is(process.Run(limited, cmd), context.DeadlineExceeded)
	return parseHelp(output.text.String()), timedOut, context.Cause(ctx)
}

type cappedBuffer struct{ text strings.Builder }

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if b.text.Len() < 1<<20 {
		b.text.Write(data)
	}
	return len(data), nil
}

var (
	// As the flag, pflag, kingpin and urfave/cli packages print them.
	helpEntry   = regexp.MustCompile(`(?m)^ {1,8}(?:-\w, )?--?(?:\[no-\])?(\w[\w.-]*)(=\S+| [^\s-]\S*)?`)
	helpListens = regexp.MustCompile(`(?i)\b(binds? (to|on)|to bind|listens? (on|at)|to listen|listening (address|port)|(serves?|exposed?) .{0,30}\b(on|at))\b`)
	helpDefault = regexp.MustCompile(`\(default:? "?([^")]*)"?\)`)
)

func parseHelp(text string) Help {
	help := Help{}
	entries := helpEntry.FindAllStringSubmatchIndex(text, -1)
	for i, at := range entries {
		end := len(text)
		if i+1 < len(entries) {
			end = entries[i+1][0]
		}
		flag := Flag{Bool: at[4] < 0, Listens: helpListens.MatchString(text[at[1]:end])}
		if m := helpDefault.FindStringSubmatch(text[at[1]:end]); m != nil {
			flag.Default = m[1]
		} else if !flag.Bool && text[at[4]] == '=' {
			flag.Default = strings.Trim(text[at[4]+1:at[5]], `"`)
		}
		help[text[at[2]:at[3]]] = flag
	}
	return help
}
