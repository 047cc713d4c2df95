package launch

import (
	"maps"
	"slices"
	"strings"
)

// Subcommand returns the words before the first flag.
func Subcommand(args []string) []string {
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		return args[:i]
	}
	return args
}

// readArgs adds the container's arguments, the AppHost's, and the other flags that the program lists. The variables must have been read.
func readArgs(in Input, s *settings, plan *Plan) {
	args, direct := in.Layout.ArgsOf(in.Project.Container())
	if !direct {
		plan.warnf("its container starts through a shell, so its arguments are unknown: give them with runmode.WithArgs")
	}
	if in.Layout.UnreadStart != "" {
		plan.warnf("%s starts it through a script or a shell, which does not run locally: give what that adds with --arg and --env "+
			"(runmode.WithArgs and WithEnv in an AppHost)", in.Layout.UnreadStart)
	}
	// The kubelet fills in the container's words, which come last, and not the image's.
	own := len(in.Project.Container().Command) + len(in.Project.Container().Args)
	for i := max(len(args)-own, 0); i < len(args); i++ {
		args[i] = expand(args[i], s.in(Variable))
	}
	given := parseArgs(args, in.Help)
	for _, arg := range given {
		arg.inPod = new(arg.value)
	}
	added := parseArgs(in.Args, in.Help)
	for _, own := range added {
		own.pinned, own.reason = true, Reason{Chosen, "runmode.WithArgs gives it"}
		given = slices.DeleteFunc(given, func(arg *setting) bool {
			replaced := own.name != "" && arg.name == own.name
			if replaced {
				own.inPod = arg.inPod
			}
			return replaced
		})
	}
	for _, name := range slices.Sorted(maps.Keys(in.Help)) {
		named := func(arg *setting) bool { return arg.name == name }
		if flag := in.Help[name]; !slices.ContainsFunc(given, named) && !slices.ContainsFunc(added, named) {
			added = append(added, &setting{place: Argument, name: name, value: flag.Default, offered: true, flag: flag, dashes: "--", separator: "="})
		}
	}
	// A flag after "--" would not be read.
	end := slices.IndexFunc(given, func(arg *setting) bool { return arg.name == "" && arg.value == "--" })
	if end < 0 {
		end = len(given)
	}
	s.all = append(s.all, slices.Insert(given, end, added...)...)
}

func parseArgs(args []string, help Help) []*setting {
	var parsed []*setting
	for i := 0; i < len(args); i++ {
		name := strings.TrimLeft(args[i], "-")
		if args[i] == "--" {
			for _, word := range args[i:] {
				parsed = append(parsed, &setting{place: Argument, value: word})
			}
			break
		}
		if name == args[i] || name == "" || name[0] == '=' {
			parsed = append(parsed, &setting{place: Argument, value: args[i]})
			continue
		}
		s := &setting{place: Argument, name: name, dashes: strings.TrimSuffix(args[i], name)}
		if before, value, found := strings.Cut(name, "="); found {
			s.name, s.value, s.separator = before, value, "="
		} else if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && !help[name].Bool {
			i++
			s.value, s.separator = args[i], " "
		}
		s.flag = help[s.name]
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
