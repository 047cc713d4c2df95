package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestCommandsPage(t *testing.T) {
	var root *cobra.Command
	app := builtIn("").WithCommands(func(cmd *cobra.Command) {
		root = cmd
		cmd.SetOut(io.Discard)
	})
	testenv.Must(t, app.Execute(t.Context(), []string{"version"}))

	page := "# Commands\n\n<!-- Generated from the program's help by \"make docs\". -->\n\n| Command | Does |\n|---|---|\n"
	sections := fmt.Sprintf("\n## Flags of every command\n\n```\n%s```\n", root.PersistentFlags().FlagUsages())
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		page += fmt.Sprintf("| [`%s`](#%[1]s) | %s |\n", cmd.Name(), cmd.Short)
		usage := strings.TrimSpace("apphost " + cmd.Use + "\n" + cmd.LocalNonPersistentFlags().FlagUsages())
		if cmd.Example != "" {
			usage += "\n\nExamples:\n" + cmd.Example
		}
		sections += fmt.Sprintf("\n## %s\n\n%s\n\n```\n%s\n```\n", cmd.Name(), strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")), usage)
	}
	page += sections

	const file = "../../docs/commands.md"
	if *update {
		testenv.Must(t, os.WriteFile(file, []byte(page), 0o644))
	}
	if committed, _ := os.ReadFile(file); strings.ReplaceAll(string(committed), "\r\n", "\n") != page {
		t.Error("docs/commands.md is stale: run \"make docs\"")
	}
}
