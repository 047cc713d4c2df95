// Package model is what an AppHost declared, as plain data: checked, with absolute paths, and with
// its parts naming each other. Run, publish and deploy read it and never change it.
package model

import "path/filepath"

// App is one AppHost.
type App struct {
	// ID is the same for every run of this AppHost on this machine.
	ID string
	// Owner identifies the AppHost in a cluster. Unlike ID, it is the same in every clone on every machine.
	Owner string
	// Dir is the AppHost's folder.
	Dir string
	// StateDir is the .apphost folder, which exists.
	StateDir     string
	Environments []*Environment
	Operators    []*Operator
	Resources    []*Resource
	Parameters   []*Parameter
	Images       []*OperandImage
}

// Environment is a named cluster. The apphost package keeps its provider, and connects on an engine's behalf.
type Environment struct {
	Name string
	Helm Helm
}

// Helm has the fields of environments.Helm, without defaults.
type Helm struct {
	ChartName, ReleaseName, Namespace     string
	ChartVersion, AppVersion, Description string
}

// Abs resolves a path that may be relative to base.
func Abs(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
