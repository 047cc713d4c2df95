package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/publish"
)

func environmentFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "environment", "e", "", "the environment's `NAME`; required when there are several publish targets")
}

func deployCommand(h Host) *cobra.Command {
	var flags publish.DeploySettings
	var dryRun, asJSON bool
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Build the images and install the chart",
		Long: `Deploy builds the image of each operator and Go app without Docker, and delivers
it to the environment. It installs the prerequisites that are missing, installs or
upgrades the chart that publish writes, and waits until its pods are ready and its
webhooks answer. A failed upgrade is rolled back.`,
		Example: `  apphost deploy -e prod --dry-run
  apphost deploy -e prod --registry registry.example.com/team --set operator.replicas=2
  apphost deploy -e prod --image registry.example.com/team/operator:v1 -f prod.yaml`,
		Args: cobra.NoArgs,
		RunE: withSession(h, func(cmd *cobra.Command, s session, _ []string) error {
			if dryRun {
				result, err := publish.DryRun(cmd.Context(), s.publishInput(), flags)
				if err != nil {
					return printRefusal(results(cmd), asJSON, err)
				}
				return printResult(results(cmd), asJSON, result, dryRunLines)
			}
			result, err := publish.Deploy(cmd.Context(), s.publishInput(), flags)
			if err != nil {
				return printRefusal(results(cmd), asJSON, err)
			}
			return printResult(results(cmd), asJSON, result, deployedLines)
		}),
	}
	environmentFlag(cmd, &flags.Environment)
	f := cmd.Flags()
	f.StringVar(&flags.Registry, "registry", "", "push the images under `PREFIX`, such as registry.example.com/team")
	f.StringArrayVar(&flags.Images, "image", nil, "deploy a prebuilt `[NAME=]IMAGE` in place of a build")
	f.StringArrayVarP(&flags.ValueFiles, "values", "f", nil, "a YAML `FILE` of chart values")
	f.StringArrayVar(&flags.Set, "set", nil, "set chart values, as `KEY=VALUE`")
	f.StringArrayVar(&flags.SetString, "set-string", nil, "set chart values that are strings, as `KEY=VALUE`")
	f.BoolVar(&dryRun, "dry-run", false, "show the difference from the cluster, and change nothing")
	f.BoolVar(&flags.Recover, "recover", false, "take over a release that a killed deploy left pending")
	allowBreakingFlag(cmd, &flags.AllowBreaking)
	f.BoolVar(&flags.TakeOwnership, "take-ownership", false, "adopt an installation that kubectl, kustomize or another chart made")
	f.DurationVar(&flags.Timeout, "timeout", 0, "how long to wait until the release is ready (default 5m)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		// An unset variable must not send the images somewhere else.
		if f.Changed("registry") && flags.Registry == "" {
			return usageError(cmd, errors.New("--registry is empty: name a registry, or leave the flag out"))
		}
		return checkTimeout(cmd, flags.Timeout)
	}
	paramFlag(cmd)
	yesFlag(cmd)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func destroyCommand(h Host) *cobra.Command {
	var flags publish.DestroySettings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Uninstall the release, keeping CRDs",
		Long: `Destroy lists what the environment's release holds, asks, and uninstalls it.
CRDs and the resources stored in them stay, unless --delete-crds is given. It
refuses any cluster but the one that was deployed to, and never removes that.`,
		Example: "  apphost destroy -e prod --yes",
		Args:    cobra.NoArgs,
		RunE: withSession(h, func(cmd *cobra.Command, s session, _ []string) error {
			result, err := publish.Destroy(cmd.Context(), s.publishInput(), flags)
			if err != nil {
				return err
			}
			return printResult(results(cmd), asJSON, result, destroyedLines)
		}),
	}
	environmentFlag(cmd, &flags.Environment)
	cmd.Flags().BoolVar(&flags.DeleteCRDs, "delete-crds", false, "also delete the release's CRDs, and their instances in every namespace, which are saved first")
	cmd.Flags().DurationVar(&flags.Timeout, "timeout", 0, "how long --delete-crds waits while no finalizer ends (default 5m)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return checkTimeout(cmd, flags.Timeout) }
	jsonFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&flags.Deprovision, "deprovision", false, "also delete the cloud resources that are tagged as made by this AppHost")
	yesFlag(cmd)
	return cmd
}

func checkTimeout(cmd *cobra.Command, timeout time.Duration) error {
	if cmd.Flags().Changed("timeout") && timeout <= 0 {
		return usageError(cmd, errors.New("--timeout must be positive, such as 10m"))
	}
	return nil
}
