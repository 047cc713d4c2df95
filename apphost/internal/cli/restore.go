package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode"
)

func restoreCommand(h Host) *cobra.Command {
	var flags runmode.RestoreSettings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put back the objects that a command saved",
		Long: `Before a command deletes or prunes objects that it did not create, it saves them
to a file and prints this command. Restore creates the file's CRDs, namespaces
and objects where they are missing, with their status and owners. After a change
of schema it puts the earlier schema and fields back, and first saves the present ones.`,
		Args: cobra.ExactArgs(1),
		RunE: withSession(h, func(cmd *cobra.Command, s session, args []string) error {
			flags.File = args[0]
			result, err := runmode.Restore(cmd.Context(), s.runInput(), flags)
			if result == nil {
				return err
			}
			return errors.Join(err, printResult(results(cmd), asJSON, result, restoredLines))
		}),
	}
	cmd.Flags().StringVarP(&flags.Environment, "environment", "e", "", "restore into the environment `NAME`, and not the one that the file names")
	jsonFlag(cmd, &asJSON)
	yesFlag(cmd)
	return cmd
}

func restoredLines(r *backup.Result) (lines []string) {
	for _, crd := range r.CRDs {
		lines = append(lines, "Restored CRD "+crd)
	}
	return append(lines, fmt.Sprintf("Restored %s: %d created, %d updated; %d unchanged, %d newer, %d failed",
		backup.Count(r.Created+r.Updated, "object"), r.Created, r.Updated, r.Unchanged, r.Newer, r.Failed))
}

// hostFlags returns the flags with which the apphost program finds this AppHost and its cluster again, from any folder.
func hostFlags(cmd *cobra.Command, app *model.App) []string {
	// Only the implicit AppHost has --project.
	if cmd.Flags().Lookup("project") == nil {
		if gobuild.ProgramIn(app.Dir) == gobuild.AppHostProgram {
			return []string{"--apphost=" + app.Dir}
		}
		return nil
	}
	flags := []string{"--project=" + app.Dir}
	for _, name := range []string{"context", "cluster"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			flags = append(flags, "--"+name+"="+flag.Value.String())
		}
	}
	if keep, _ := cmd.Flags().GetBool("keep"); keep {
		flags = append(flags, "--keep")
	}
	return flags
}
