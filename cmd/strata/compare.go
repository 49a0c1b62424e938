package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/strata/strata/formats/evolve"
	"github.com/strata/strata/internal/render"
)

// printComparison fails if new readers could not read old data.
func printComparison(c evolve.Comparison, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(c)
	} else {
		_, err = os.Stdout.WriteString(comparisonText(c))
	}
	if err == nil && !c.Backward {
		err = errors.New("readers with the new schema could not read all old data")
	}
	return err
}

func comparisonText(c evolve.Comparison) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(render.Safe(fmt.Sprintf(format, args...)) + "\n") }
	for _, change := range c.Added {
		line("added    %s: %s", change.Field, change.New)
	}
	for _, change := range c.Removed {
		line("removed  %s: %s", change.Field, change.Old)
	}
	for _, change := range c.Changed {
		line("changed  %s: %s -> %s", change.Field, change.Old, change.New)
	}
	if text.Len() == 0 {
		line("no fields differ")
	}
	verdict := func(direction, readers, data string, problems []string) {
		if len(problems) == 0 {
			line("%s compatible: %s readers can read %s data", direction, readers, data)
			return
		}
		line("not %s compatible: %s readers cannot read all %s data", direction, readers, data)
		for _, problem := range problems {
			line("  %s", problem)
		}
	}
	line("")
	verdict("backward", "new", "old", c.BackwardProblems)
	verdict("forward", "old", "new", c.ForwardProblems)
	return text.String()
}
