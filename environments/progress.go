package environments

import "github.com/operatorhost/operatorhost/internal/progress"

// Progress shows the user what a provider is doing. A nil *Progress is silent.
type Progress progress.Reporter

// Step is a task under way. Its Detail says how far it has come, and its Done ends it and returns the error that it is given.
type Step = progress.Step

// Infof prints a message.
func (p *Progress) Infof(format string, args ...any) { (*progress.Reporter)(p).Infof(format, args...) }

// Warnf prints something that the user may need to act on.
func (p *Progress) Warnf(format string, args ...any) { (*progress.Reporter)(p).Warnf(format, args...) }

// Step announces a task that takes a while.
func (p *Progress) Step(format string, args ...any) *Step {
	return (*progress.Reporter)(p).Step(format, args...)
}
