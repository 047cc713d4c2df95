// Package operatorhost runs, publishes and deploys Go Kubernetes operators. An
// AppHost starts from the apphost package; this one holds the module's source.
package operatorhost

import (
	"embed"
	"io/fs"
)

//go:embed go.mod go.sum apphost crdlifecycle all:environments all:internal all:publish all:runmode
var source embed.FS

// Source returns the library's source, which the apphost program unpacks beside
// an AppHost, as the module cannot be fetched by name.
func Source() fs.FS { return source }
