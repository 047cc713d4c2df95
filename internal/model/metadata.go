package model

// Metadata is what catalogs show of an operator. Any field may be empty.
type Metadata struct {
	DisplayName, Description string
	Home                     string
	Sources                  []string
	// Maintainers are each a name, or "Name <address>".
	Maintainers []string
	// Icon is a URL, or a path from the project's folder.
	Icon                 string
	License, Provider    string
	Keywords, Categories []string
	Capabilities         string
	MinKubeVersion       string
}
