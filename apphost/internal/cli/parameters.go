package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/model"
)

func paramFlag(cmd *cobra.Command) {
	cmd.Flags().StringArray("param", nil, "a parameter's `NAME=VALUE`; give secrets by variable or .env, since others can see a command line")
}

// givenParameters returns the values from --param, by name.
func givenParameters(cmd *cobra.Command, app *model.App) (map[string]string, error) {
	given := map[string]string{}
	assignments, _ := cmd.Flags().GetStringArray("param")
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		if !found {
			return nil, usageError(cmd, errors.New("--param takes NAME=VALUE"))
		}
		if app.Parameter(name) == nil {
			return nil, usageError(cmd, unknownParameter(app, name, value))
		}
		given[name] = value
	}
	return given, nil
}

func unknownParameter(app *model.App, name, value string) error {
	var names []string
	for _, p := range app.Parameters {
		names = append(names, p.Name)
	}
	quoted := strconv.Quote(name)
	// A value that was given without its name may have an equals sign of its own.
	if !plainWord.MatchString(name) || strings.Trim(value, "=") == "" {
		quoted = "of that name"
	}
	return fmt.Errorf("--param takes NAME=VALUE, and the AppHost has no parameter %s: it has %s",
		quoted, cmp.Or(strings.Join(names, ", "), "none"))
}
