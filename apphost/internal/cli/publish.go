package cli

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/publish"
)

func publishCommand(h Host) *cobra.Command {
	var flags publish.WriteSettings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "publish",
		Short: "Write Helm charts and plain YAML",
		Long: `Publish writes DIR/<environment>/, a chart, for each environment that operators
are published to, and DIR/<operator>/ for each operator published as plain YAML.
It needs no cluster and no Docker, and changes only files that it wrote.`,
		Example: `  apphost publish -o dist
  apphost publish -o dist --check
  apphost publish --from v1.2.0
  apphost publish --push oci://registry.example.com/charts`,
		Args: cobra.NoArgs,
		RunE: withSession(h, func(cmd *cobra.Command, s session, _ []string) (err error) {
			if flags.Output == "" {
				return usageError(cmd, errors.New("--output is empty"))
			}
			if flags.Check && (flags.Package || flags.Push != "") {
				return usageError(cmd, errors.New("--check writes nothing, so it cannot go with --package or --push"))
			}
			if cmd.Flags().Changed("from") && flags.From == "" {
				return usageError(cmd, errors.New("--from is empty: name a git ref, a chart or a folder, or leave the flag out"))
			}
			if flags.AllowBreaking && flags.From == "" {
				return usageError(cmd, errors.New("--allow-breaking needs --from, without which nothing is compared"))
			}
			if flags.Output, err = filepath.Abs(flags.Output); err != nil {
				return err
			}
			result, err := publish.Write(cmd.Context(), s.publishInput(), flags)
			if err != nil && result != nil {
				return errors.Join(printResult(results(cmd), asJSON, result, comparisonLines), err)
			}
			if err != nil {
				return err
			}
			if flags.Check {
				return errors.Join(printResult(results(cmd), asJSON, result, checkedLines), staleError(result))
			}
			return printResult(results(cmd), asJSON, result, writtenLines)
		}),
	}
	cmd.Flags().StringVarP(&flags.Output, "output", "o", "apphost-output", "the `DIR` to write into")
	cmd.Flags().StringVarP(&flags.Environment, "environment", "e", "", "write only the chart of the environment `NAME`")
	cmd.Flags().BoolVar(&flags.Check, "check", false, "write nothing, and fail if the output in DIR is stale")
	cmd.Flags().BoolVar(&flags.Package, "package", false, "also write each chart's archive into DIR")
	cmd.Flags().StringVar(&flags.Push, "push", "", "package each chart and push it under an oci:// `ADDRESS`")
	cmd.Flags().StringVar(&flags.From, "from", "", "list API changes and added rights since `REF`: a git ref, a chart or a folder")
	cmd.Flags().BoolVar(&flags.AllowBreaking, "allow-breaking", false, "with --from, go on although an API change is a breaking one")
	jsonFlag(cmd, &asJSON)
	return cmd
}
