package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/declare"
)

// A slip on the command line can put a secret anywhere in it, so a usage error quotes only what cannot be taken for one.
var (
	plainWord = regexp.MustCompile(`^[a-z][a-z-]{0,23}$`)
	// assigningFlags take NAME=VALUE. After a space in place of the equals sign, or in the value, any word may be the value.
	assigningFlags = []string{"param", "set", "set-string", "env", "arg"}
)

const notShown = "(not shown, as it may be a secret)"

// shown is how a usage error refers to a word that the user typed.
func shown(cmd *cobra.Command, word string) string {
	if plainWord.MatchString(word) && !slices.ContainsFunc(assigningFlags, cmd.Flags().Changed) {
		return strconv.Quote(word)
	}
	return notShown
}

func usageError(cmd *cobra.Command, err error) error {
	return console.UsageError{Err: fmt.Errorf("%w\nSee \"%s --help\"", err, cmd.CommandPath())}
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %s: did you mean %s?", shown(cmd, args[0]), strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %s", shown(cmd, args[0]))
}

// flagError rewords those of the parser's errors that quote the command line.
func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		err = unknownFlag(cmd, unknown)
	} else if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		err = fmt.Errorf("invalid argument %s for --%s, which takes a %s", shown(cmd, invalid.GetValue()), flag.Name, flag.Value.Type())
	} else if _, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		err = errors.New("bad flag syntax: a flag is written --NAME or --NAME=VALUE")
	}
	return usageError(cmd, err)
}

func unknownFlag(cmd *cobra.Command, unknown *pflag.NotExistError) error {
	name := unknown.GetSpecifiedName()
	switch {
	case unknown.GetSpecifiedShortnames() != "":
		return fmt.Errorf("unknown shorthand flag: -%s", name)
	case declare.Options[name] != "":
		return fmt.Errorf("--%s is for a project with no AppHost: in the AppHost's code, use %s", name, declare.Options[name])
	case plainWord.MatchString(name) && allAssignmentsWhole(cmd):
		return fmt.Errorf("unknown flag: --%s", name)
	}
	return errors.New("unknown flag " + notShown)
}

// allAssignmentsWhole reports whether no flag is still waiting for the VALUE of its NAME=VALUE.
func allAssignmentsWhole(cmd *cobra.Command) bool {
	return !slices.ContainsFunc(assigningFlags, func(name string) bool {
		given, _ := cmd.Flags().GetStringArray(name)
		return slices.ContainsFunc(given, func(assignment string) bool {
			_, value, _ := strings.Cut(assignment, "=")
			return value == ""
		})
	})
}

// checkArgs runs a command's own check, and takes the arguments out of its error.
func checkArgs(cmd *cobra.Command, check cobra.PositionalArgs, args []string) error {
	if err := strayAssignment(cmd); err != nil {
		return err
	}
	err := check(cmd, args)
	if err == nil {
		return nil
	}
	text := err.Error()
	for _, arg := range args {
		text = strings.ReplaceAll(text, strconv.Quote(arg), shown(cmd, arg))
	}
	if !allAssignmentsWhole(cmd) {
		text += "\nWrite NAME=VALUE as one word, with no space"
	}
	return errors.New(text)
}

// strayAssignment finds a NAME=VALUE that has become the value of a flag whose own error would quote it.
func strayAssignment(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		name, _, assigns := strings.Cut(flag.Value.String(), "=")
		name, isFlag := strings.CutPrefix(name, "--")
		switch {
		case !assigns:
		case isFlag && slices.Contains(assigningFlags, name):
			err = fmt.Errorf("--%s needs a value, and is followed by --%s", flag.Name, name)
		case flag.Shorthand == "e" && flag.Name == "environment":
			err = errors.New("-e takes the name of an environment: give a parameter's value with --param")
		}
	})
	return err
}

func markUsageErrors(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := checkArgs(cmd, check, args); err != nil {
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
