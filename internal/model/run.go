package model

import "github.com/operatorhost/operatorhost/environments"

// Run is how one operator runs as a local process.
type Run struct {
	Environment *environments.Environment

	// Mistakes are invalid or conflicting options, reported with the other declaration errors.
	Mistakes []error
}
