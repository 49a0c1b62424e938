package main

import (
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/strata/strata/convert"
)

func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// completeColumns offers the columns of the first input: as a list if the separator is a comma,
// and otherwise each followed by it.
func completeColumns(cmd *cobra.Command, flag, separator string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		if len(args) == 0 {
			return nil, directive
		}
		if info, err := os.Stat(args[0]); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
			return nil, directive // reading a pipe would use it up
		}
		schema, err := convert.Schema(cmd.Context(), convert.Input{Paths: args[:1], Limit: new(int64(100))})
		if err != nil {
			return nil, directive
		}
		before, after := typed[:strings.LastIndexByte(typed, ',')+1], strings.Trim(separator, ",")
		for _, field := range schema.Fields() {
			// Shells differ in what they evaluate, so a name from a file is offered only if it is inert.
			if !strings.ContainsFunc(field.Name, isShellSyntax) {
				names = append(names, before+field.Name+after)
			}
		}
		return names, directive
	}))
}

func isShellSyntax(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
}
