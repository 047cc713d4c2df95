package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/publish"
)

func releaseCommand(h Host) *cobra.Command {
	var settings publish.ReleaseSettings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "release VERSION",
		Short: "Build and push the images, the chart and the files of a version",
		Long: `Release builds each image for amd64 and arm64, and a chart, install.yaml and
crds.yaml that are pinned to them. It adds an API reference, SBOMs and checksums.
Once all is built and checked, it pushes the images and the chart and writes DIR.
It needs no cluster and no Docker, and never overwrites a version in a registry.`,
		Example: `  apphost release v1.2.3
  apphost release v1.2.3 --registry registry.example.com/team --from v1.2.2 --olm`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("release takes one version, such as v1.2.3")
			}
			return nil
		},
		RunE: withSession(h, func(cmd *cobra.Command, s session, args []string) error {
			settings.Version = args[0]
			if err := settleReleaseFlags(cmd, &settings); err != nil {
				return usageError(cmd, err)
			}
			result, err := publish.Release(cmd.Context(), s.publishInput(), settings)
			if result == nil {
				return err
			}
			return errors.Join(printResult(results(cmd), asJSON, result, releasedLines), err)
		}),
	}
	flags, about := cmd.Flags(), &settings.Metadata
	flags.StringVar(&settings.Registry, "registry", "", "push the images under `PREFIX`; without it, they are written to DIR")
	flags.StringVar(&settings.ChartRegistry, "chart-registry", "", "push the chart under `PREFIX`, in place of the registry's charts/")
	flags.StringVarP(&settings.Output, "output", "o", "apphost-release", "the `DIR` to write into")
	flags.StringVarP(&settings.Environment, "environment", "e", "", "release the chart of the environment `NAME`")
	flags.StringVar(&settings.From, "from", "", "write changes.md since `REF`: a git ref, a chart or an earlier release's folder")
	flags.BoolVar(&settings.AllowBreaking, "allow-breaking", false, "with --from, go on although an API change is a breaking one")
	flags.BoolVar(&settings.OLM, "olm", false, "add an OLM bundle, its image and a catalog entry for each operator")
	flags.BoolVar(&settings.DryRun, "dry-run", false, "build and check everything, and push and write nothing")
	flags.StringSliceVar(&settings.Platforms, "platform", nil, "build for `PLATFORM`, such as linux/amd64, in place of amd64 and arm64")
	flags.StringVar(&about.Home, "home", "", "the `URL` of the project's page")
	flags.StringArrayVar(&about.Sources, "source", nil, "a `URL` of the project's code")
	flags.StringArrayVar(&about.Maintainers, "maintainer", nil, "a maintainer's `NAME`, or \"Name <address>\"")
	flags.StringVar(&about.Icon, "icon", "", "the project's icon, as a `FILE` or a URL")
	flags.StringVar(&about.MinKubeVersion, "min-kube-version", "", "the oldest supported `VERSION` of Kubernetes")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// settleReleaseFlags refuses what an unset variable in a script leaves behind, and makes paths absolute.
func settleReleaseFlags(cmd *cobra.Command, settings *publish.ReleaseSettings) (err error) {
	for _, name := range []string{"registry", "chart-registry", "output", "from"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	if settings.AllowBreaking && settings.From == "" {
		return errors.New("--allow-breaking needs --from, without which nothing is compared")
	}
	if icon := &settings.Metadata.Icon; *icon != "" && !strings.Contains(*icon, "://") {
		if *icon, err = filepath.Abs(*icon); err != nil {
			return err
		}
	}
	settings.Output, err = filepath.Abs(settings.Output)
	return err
}

func releasedLines(result *publish.ReleaseResult) []string {
	lines := changeLines(result.Comparison)
	if result.Index == nil {
		return lines
	}
	pushed, wrote := "Pushed", "Wrote"
	if result.DryRun {
		pushed, wrote = "Would push", "Would write"
	}
	for _, img := range result.Images {
		switch {
		case img.Prebuilt:
			lines = append(lines, "Names the prebuilt "+img.Reference)
		case result.Registry == "":
			lines = append(lines, "Built "+img.Reference)
		default:
			lines = append(lines, pushed+" "+img.Reference)
		}
	}
	if result.Chart.Reference != "" {
		lines = append(lines, pushed+" oci://"+result.Chart.Reference)
	}
	var entries []string
	for _, file := range result.Files {
		entries = append(entries, strings.SplitAfter(file.Path, "/")[0])
	}
	entries = append(slices.Compact(entries), "release.json", "checksums.txt")
	lines = append(lines, fmt.Sprintf("%s release %s to %s:\n  %s", wrote, result.Version, result.Path, strings.Join(entries, "  ")))
	if result.Registry == "" && slices.Contains(entries, "images/") {
		lines = append(lines, "Nothing was pushed, so no cluster can pull these images: pass --registry for a release that others install")
	}
	return lines
}
