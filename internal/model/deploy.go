package model

// Image is how an operator's image is made.
type Image struct{}

// DeployFlags is the command line of deploy.
type DeployFlags struct {
	// Environment may be empty when there is one publish target.
	Environment string
	JSON        bool
}

// DestroyFlags is the command line of destroy.
type DestroyFlags struct {
	// Environment may be empty when there is one publish target.
	Environment string
	JSON        bool
}
