package project

// Subject is something about a project that is worked out, where the user has not said it.
type Subject string

// The subjects, in the order in which explain shows them.
const (
	MainPackage Subject = "main package"
	Manifests   Subject = "manifests"
	ChartValues Subject = "chart values"
	Generation  Subject = "generation"
	Workload    Subject = "workload"
	Container   Subject = "container"
	Namespace   Subject = "namespace"
	ImageLayout Subject = "image layout"
)

// Inference is one thing that was worked out. The user can see why, and can override it.
type Inference struct {
	Subject Subject `json:"subject"`
	// Value has its paths relative to the project's folder.
	Value string `json:"value"`
	// Evidence completes the sentence "This was chosen because".
	Evidence string `json:"evidence"`
	// Override is the flag or the option that says otherwise.
	Override string `json:"override"`
}
