package project

import (
	"os"

	"github.com/operatorhost/operatorhost/internal/model"
)

// TypedPath reads a path from the command line as the shell does, and failing that as a path in one of the projects.
// If it is in none of those places, the result is the last that was tried.
func TypedPath(typed string, projects ...string) (path string, found bool) {
	here, _ := os.Getwd()
	for _, dir := range append([]string{here}, projects...) {
		path = model.Abs(dir, typed)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return path, false
}
