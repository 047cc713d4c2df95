// Package event is the record of what a command does: typed events in a bounded
// journal, with secrets masked on the way in. The terminal, the control socket
// and the dashboard are all views of one Journal.
package event

import "time"

// Version is the version of an event's JSON form. See docs/compatibility.md.
const Version = 1

// Type says what happened, and so which of an Event's fields are set.
type Type string

// The types.
const (
	// TypeRun sets Run: the run has entered a phase.
	TypeRun Type = "run"
	// TypeState sets Status: a resource has changed.
	TypeState Type = "state"
	// TypeLog sets Text to one line of a process's output.
	TypeLog Type = "log"
	// TypeStep sets Step: a task has begun, come further or ended.
	TypeStep Type = "step"
	// TypeInfo and TypeWarning set Text.
	TypeInfo    Type = "info"
	TypeWarning Type = "warning"
	// TypeObject sets Object: something in a cluster was changed, or kept.
	TypeObject Type = "object"
	// TypeFinding and TypeFindingCleared set Finding: an operator does something wrong, or no longer does.
	TypeFinding        Type = "finding"
	TypeFindingCleared Type = "finding-cleared"
)

// Event is one thing that happened. The journal sets Version, Seq and Time.
type Event struct {
	Version int `json:"version"`
	// Seq counts from 1. A gap means that the journal has dropped events.
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	Type Type      `json:"type"`
	// Resource is the name of what the event is about, if it is about one resource.
	Resource string `json:"resource,omitempty"`
	// Text is free text, in which secrets are masked.
	Text string `json:"text,omitempty"`

	Run     *Run      `json:"run,omitempty"`
	Status  *Resource `json:"status,omitempty"`
	Step    *Step     `json:"step,omitempty"`
	Object  *Object   `json:"object,omitempty"`
	Finding *Finding  `json:"finding,omitempty"`
}

// Phase is where a run is in its life.
type Phase string

// The phases, in order. A run that fails to start skips Up.
const (
	PhaseStarting Phase = "starting"
	PhaseUp       Phase = "up"
	PhaseEnding   Phase = "ending"
	PhaseEnded    Phase = "ended"
)

// Run describes the run as a whole.
type Run struct {
	Phase Phase `json:"phase"`
	PID   int   `json:"pid"`
	// Kubeconfig is set from PhaseUp on.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Dashboard  string `json:"dashboard,omitempty"`
	// Output is the file that a detached run prints to.
	Output string `json:"output,omitempty"`
	// AppHostEdited says that the AppHost's source is no longer what the run was built from.
	AppHostEdited bool `json:"appHostEdited,omitempty"`
}

// Outcome is how far a step has come.
type Outcome string

// The outcomes.
const (
	StepBegun    Outcome = "begun"
	StepProgress Outcome = "progress"
	StepDone     Outcome = "done"
	StepFailed   Outcome = "failed"
	// StepCancelled was overtaken by a save or a stop.
	StepCancelled Outcome = "cancelled"
)

// Step is a task that takes a while. The event's Text, followed by its Resource, is the step's title.
type Step struct {
	// ID is the same in all events of one step.
	ID      int64   `json:"id"`
	Outcome Outcome `json:"outcome"`
	// Detail is free text.
	Detail  string  `json:"detail,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// Action is what was done to an object. For a CRD it is one of crdlifecycle's actions.
type Action string

// The actions.
const (
	Created Action = "created"
	Updated Action = "updated"
	Removed Action = "removed"
	Kept    Action = "kept"
)

// Object is a change in a cluster.
type Object struct {
	Action Action `json:"action"`
	Name   string `json:"name"`
	// Policy is set for a CRD that was applied.
	Policy string `json:"policy,omitempty"`
}
