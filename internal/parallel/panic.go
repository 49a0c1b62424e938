package parallel

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// A Panic is a worker's panic, raised again on the goroutine that waits for it. There deferred calls
// can remove staged files and restore the terminal, which a panic on any other would skip.
type Panic struct {
	Value any
	Stack []byte
}

func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.Stack) }

// guard turns a panic into an error, for the way to raise.
func guard(work func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Panic:
			err = value
		default:
			err = &Panic{value, debug.Stack()}
		}
	}()
	return work()
}

// raise panics with what guard caught, and returns any other error.
func raise(err error) error {
	if p, ok := errors.AsType[*Panic](err); ok {
		panic(p)
	}
	return err
}
