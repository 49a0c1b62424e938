package main

import (
	"errors"

	"github.com/strata/strata/pushdown/expr"
)

// point shows where in an expression an error lies, if it does.
func (c *console) point(err error) {
	if fault, ok := errors.AsType[*expr.Error](err); ok {
		text, pointer := fault.Caret()
		c.print("  " + text + "\n  " + styleOf(c.file).Bad(pointer) + "\n")
	}
}
