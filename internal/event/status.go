package event

import "slices"

// State is where a resource is in its life.
type State string

// The states.
const (
	// NotStarted is an operator with no run target.
	NotStarted State = "not-started"
	// Waiting starts when it, or what it waits for, is started by name.
	Waiting  State = "waiting"
	Starting State = "starting"
	Ready    State = "ready"
	// Building is taking in an edit. Its last process, if any, still runs.
	Building State = "building"
	// EditFailed could not take in its last edit. Its last process still runs.
	EditFailed State = "edit-failed"
	// Standby runs, and waits for a leader Lease.
	Standby State = "standby"
	// Unhealthy is running, and fails its check.
	Unhealthy State = "unhealthy"
	// Crashed will be started again.
	Crashed State = "crashed"
	// Stopping was asked to stop, and has not exited yet.
	Stopping State = "stopping"
	Stopped  State = "stopped"
	// Completed has exited with 0.
	Completed State = "completed"
)

// Kind is what sort of thing a resource is. Beside these, it is the kind of a declared resource, such as "go-app".
type Kind string

// The kinds that a run treats apart.
const (
	KindOperator Kind = "operator"
	KindCluster  Kind = "cluster"
	KindExternal Kind = "external-service"
)

// Status is what the events so far add up to, and what "status --json" prints.
type Status struct {
	Run
	// Seq is that of the last event that changed the status.
	Seq int `json:"seq"`
	// Ready says that the run is up, and that no resource is in the way.
	Ready        bool          `json:"ready"`
	Environments []Environment `json:"environments"`
	// Resources has the clusters last.
	Resources []Resource `json:"resources"`
	// Findings has those that hold and the last that were cleared, in the order of their last change.
	Findings []Finding `json:"findings"`
	// Denials repeats the findings that hold and that are requests which the API server refused.
	Denials []Denial `json:"denials"`
}

// Environment is a connected cluster.
type Environment struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	State   State  `json:"state"`
}

// Resource is an operator, a cluster or another resource.
type Resource struct {
	Name  string `json:"name"`
	Kind  Kind   `json:"kind"`
	State State  `json:"state"`
	// Message is free text that says why it is not ready.
	Message string `json:"message,omitempty"`
	// Probed says that something checks its health. Otherwise Ready says only that it started and has not exited.
	Probed      bool   `json:"probed"`
	Environment string `json:"environment,omitempty"`
	// Cluster describes a resource of KindCluster.
	Cluster   string `json:"cluster,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	PID       int    `json:"pid,omitempty"`
	// Restarts counts every start but the first. Reloads counts those that an edit caused.
	Restarts int `json:"restarts"`
	Reloads  int `json:"reloads"`
	// Crashes counts the times that it failed to start, or failed later.
	Crashes   int        `json:"crashes"`
	Debugger  string     `json:"debugger,omitempty"`
	Endpoints []Endpoint `json:"endpoints,omitempty"`
	// DependsOn names what it waits for or refers to.
	DependsOn []string `json:"dependsOn,omitempty"`
	// Controllable says that it can be restarted and stopped.
	Controllable bool `json:"controllable"`
}

// Endpoint is a named address.
type Endpoint struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// InTheWay reports whether the resource keeps the run from being ready.
func (r Resource) InTheWay() bool {
	switch r.State {
	case Ready, Completed, Waiting, Stopped, NotStarted:
		return false
	case Unhealthy:
		// An external service is not the run's to mend.
		return r.Kind != KindExternal
	}
	return true
}

// Find returns the resource of a name. A cluster is found only if nothing else has its name.
func (s Status) Find(name string) (Resource, bool) {
	i := slices.IndexFunc(s.Resources, func(r Resource) bool { return r.Name == name })
	if i < 0 {
		return Resource{}, false
	}
	return s.Resources[i], true
}

// with returns the status after an event. It changes none of the old status's slices, which readers may hold.
func (s Status) with(e Event) Status {
	switch e.Type {
	case TypeRun:
		s.Run = *e.Run
	case TypeState:
		s.Resources = withResource(s.Resources, *e.Status)
	case TypeFinding, TypeFindingCleared:
		s.Findings = withFinding(s.Findings, *e.Finding)
		s.Denials = denialsOf(s.Findings)
	default:
		return s
	}
	s.Seq = e.Seq
	s.Ready = s.Phase == PhaseUp && !slices.ContainsFunc(s.Resources, Resource.InTheWay)
	s.Environments = []Environment{}
	for _, r := range s.Resources {
		if r.Kind == KindCluster && r.Cluster != "" {
			s.Environments = append(s.Environments, Environment{Name: r.Name, Cluster: r.Cluster, State: r.State})
		}
	}
	return s
}

func withResource(all []Resource, changed Resource) []Resource {
	all = slices.Clone(all)
	i := slices.IndexFunc(all, func(r Resource) bool { return r.Name == changed.Name && r.Kind == changed.Kind })
	if i < 0 {
		return append(all, changed)
	}
	all[i] = changed
	return all
}
