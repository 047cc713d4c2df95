package model

// Publish is how one operator is published to one target.
type Publish struct {
	// Environment is empty for plain YAML and for an OLM bundle.
	Environment string
	OLM         bool
	SkipCRDs    bool
	SkipRBAC    bool
	// ServiceAccount is empty for the default, the operator's name.
	ServiceAccount string
	// KeepServiceAccount makes the manifests' name the default.
	KeepServiceAccount bool
	Namespace          string
	// ChartExtras is a folder of files for the chart, which may be relative to the project's. It is empty for none.
	ChartExtras string

	Image Image
	// Metadata is nil unless the AppHost gives some.
	Metadata *Metadata
}

// PublishOptions is a Publish while its options are applied.
type PublishOptions struct {
	Publish
	// Chosen holds, for each setting, the option that settled it.
	Chosen map[string]string
	// Mistakes are invalid or conflicting options, reported with the other declaration errors.
	Mistakes []error
}
