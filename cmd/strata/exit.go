package main

// An exitError ends the process with a code of its own. Without a cause it does so in silence,
// since the command has said all there is to say.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Unwrap() error { return e.cause }

func (e *exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}
