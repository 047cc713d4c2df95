package cli

import (
	"errors"
	"fmt"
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
			return nil, usageError(cmd, fmt.Errorf("--param: the AppHost has no parameter %q", name))
		}
		given[name] = value
	}
	return given, nil
}
