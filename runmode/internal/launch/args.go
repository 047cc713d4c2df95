package launch

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ContainerArgs returns what the container passes to the operator's program.
// It reports false when a shell starts it, as the script is not ours to read.
func ContainerArgs(c *corev1.Container) ([]string, bool) {
	if len(c.Command) == 0 {
		return slices.Clone(c.Args), true
	}
	if slices.Contains([]string{"sh", "bash", "ash"}, path.Base(c.Command[0])) {
		return nil, false
	}
	return slices.Concat(c.Command[1:], c.Args), true
}

// Subcommand returns the words before the first flag.
func Subcommand(args []string) []string {
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		return args[:i]
	}
	return args
}

// setting is a flag or an environment variable, which operators use alike.
type setting struct {
	name, value string
	// pinned settings are the AppHost's for local runs, and stay as they are.
	pinned bool

	// A flag is printed in the shape that it came in. A word that is no flag has no name.
	dashes    string
	separator string // "=", " " or, for a bare flag, ""
}

// key is the name in one spelling for flags and variables: webhook-port.
func (s *setting) key() string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(s.name))
}

func (s *setting) set(value string) {
	if s.pinned {
		return
	}
	s.value = value
	if s.separator == "" {
		s.separator = "="
	}
}

func parseArgs(args []string, help Help, pinned bool) []*setting {
	var parsed []*setting
	for i := 0; i < len(args); i++ {
		name := strings.TrimLeft(args[i], "-")
		if args[i] == "--" {
			for _, word := range args[i:] {
				parsed = append(parsed, &setting{value: word, pinned: pinned})
			}
			break
		}
		if name == args[i] || name == "" || name[0] == '=' {
			parsed = append(parsed, &setting{value: args[i], pinned: pinned})
			continue
		}
		s := &setting{name: name, dashes: strings.TrimSuffix(args[i], name), pinned: pinned}
		if before, value, found := strings.Cut(name, "="); found {
			s.name, s.value, s.separator = before, value, "="
		} else if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && !help[name].Bool {
			i++
			s.value, s.separator = args[i], " "
		}
		parsed = append(parsed, s)
	}
	return parsed
}

func printArgs(parsed []*setting) []string {
	var args []string
	for _, s := range parsed {
		switch {
		case s.name == "":
			args = append(args, s.value)
		case s.separator == " ":
			args = append(args, s.dashes+s.name, s.value)
		default:
			args = append(args, s.dashes+s.name+s.separator+s.value)
		}
	}
	return args
}

func find(settings []*setting, name string) *setting {
	for _, s := range slices.Backward(settings) {
		if s.name == name {
			return s
		}
	}
	return nil
}

// addFlag puts a flag before any "--", after which it would not be read.
func (d *deriver) addFlag(s *setting) {
	end := slices.IndexFunc(d.args, func(s *setting) bool { return s.name == "" && s.value == "--" })
	if end < 0 {
		end = len(d.args)
	}
	d.args = slices.Insert(d.args, end, s)
}

// setFlag sets a flag only if the program is known to have it: an unknown one is fatal.
func (d *deriver) setFlag(name, value string) bool {
	if s := find(d.args, name); s != nil {
		s.set(value)
		return true
	}
	_, listed := d.Help[name]
	if listed {
		d.addFlag(&setting{name: name, value: value, dashes: "--", separator: "="})
	}
	return listed
}

func (d *deriver) setEnv(name, value string) {
	if s := find(d.env, name); s != nil {
		s.set(value)
		return
	}
	d.env = append(d.env, &setting{name: name, value: value})
}

// expand replaces $(NAME) as the kubelet does: an unknown name stays, and $$ is a dollar.
func expand(text string, env []*setting) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, rest, closed := strings.Cut(strings.TrimPrefix(after, "("), ")")
		switch {
		case strings.HasPrefix(after, "$"):
			out.WriteByte('$')
			text = after[1:]
		case !strings.HasPrefix(after, "(") || !closed:
			out.WriteByte('$')
			text = after
		case find(env, name) != nil:
			out.WriteString(find(env, name).value)
			text = rest
		default:
			out.WriteString("$(" + name + ")")
			text = rest
		}
	}
}
