package model

import "time"

// Image is how an operator's image is made.
type Image struct {
	// Prebuilt is deployed in place of a build.
	Prebuilt string
	// Base is empty for the built-in base.
	Base string
	// Archs are empty for those of the cluster's nodes.
	Archs   []string
	WorkDir string
	Files   []ImageFiles
}

// ImageFiles is a file or a folder to copy into an image.
type ImageFiles struct {
	// From may be relative to the project's folder, and To to the working directory.
	From, To string
}

// DeployFlags is the command line of deploy.
type DeployFlags struct {
	// Environment may be empty when there is one publish target.
	Environment string
	// Registry replaces the environment's way of delivering images.
	Registry string
	// Images are prebuilt, each as [OPERATOR=]IMAGE.
	Images []string
	// ValueFiles, Set and SetString are as the helm program takes them.
	ValueFiles, Set, SetString []string
	DryRun                     bool
	// Recover takes a pending release for one whose deploy was killed.
	Recover bool
	// Timeout is zero for the default.
	Timeout time.Duration
	JSON    bool
}

// DestroyFlags is the command line of destroy.
type DestroyFlags struct {
	// Deprovision also removes what the environment created in a cloud.
	Deprovision bool
	// Environment may be empty when there is one publish target.
	Environment string
	DeleteCRDs  bool
	// Timeout bounds the wait for finalizers, and is zero for the default.
	Timeout time.Duration
	JSON    bool
}
