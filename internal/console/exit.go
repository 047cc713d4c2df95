package console

import "fmt"

// UsageError is a mistake on the command line, for which the program exits with 2.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// ExitError carries the exit code of the command that a run was given.
type ExitError struct{ Code int }

func (e ExitError) Error() string { return fmt.Sprintf("the command exited with code %d", e.Code) }
