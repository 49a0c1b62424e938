//go:build manual

package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/strata/strata/internal/version"
)

func init() {
	buildTools = append(buildTools, &cobra.Command{
		Use:    "manual FOLDER",
		Short:  "Write the man pages and completions that a release holds",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root, pages, completions := cmd.Root(), filepath.Join(args[0], "man"), filepath.Join(args[0], "completions")
			root.DisableAutoGenTag = true
			return errors.Join(
				os.MkdirAll(pages, 0o777),
				os.MkdirAll(completions, 0o777),
				doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: version.Writer(), Manual: "strata"}, pages),
				root.GenBashCompletionFileV2(filepath.Join(completions, "strata.bash"), true),
				root.GenZshCompletionFile(filepath.Join(completions, "_strata")),
				root.GenFishCompletionFile(filepath.Join(completions, "strata.fish"), true),
				root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "strata.ps1")),
			)
		},
	})
}
