package model

import "github.com/operatorhost/operatorhost/environments"

// Publish is how one operator is published to one target.
type Publish struct {
	// Environment is nil for plain YAML.
	Environment *environments.Environment
	SkipCRDs    bool
	SkipRBAC    bool
	// ServiceAccount is empty for the default, the operator's name.
	ServiceAccount string
	// KeepServiceAccount makes the manifests' name the default.
	KeepServiceAccount bool
	Namespace          string

	Image Image

	// Chosen holds, for each setting, the option that settled it.
	Chosen map[string]string
	// Mistakes are invalid or conflicting options, reported with the other declaration errors.
	Mistakes []error
}

// PublishFlags is the command line of publish.
type PublishFlags struct {
	// Output is an absolute path.
	Output string
	// Environment, if set, limits the output to one chart.
	Environment    string
	JSON           bool
	Check, Package bool
	// Push is an oci:// address, or empty.
	Push string
}
