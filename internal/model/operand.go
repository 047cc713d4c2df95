package model

// OperandImage is an image for the pods that an operator makes. One of Dir and Local is set.
type OperandImage struct {
	Name string
	// Dir is a main package, as an absolute path.
	Dir string
	// Local is an image in this machine's container engine.
	Local string
	// CacheDir is a folder of the image's own in the state folder.
	CacheDir string
}

// Parameter is what stands for the image in a chart. Its name is a stored format.
func (i *OperandImage) Parameter() *Parameter {
	name := i.Local
	if name == "" {
		name = i.Name + ":latest"
	}
	return &Parameter{Name: i.Name + "-image", Default: &name, Image: true}
}

// Image returns the operands' image of a name, or nil.
func (a *App) Image(name string) *OperandImage {
	return named(a.Images, func(i *OperandImage) bool { return i.Name == name })
}
