package model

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
