// Package runmode has the options for running an operator as a local process.
// Give them to RunWithKubernetes. None of them has any effect on the chart.
//
// # What a run does
//
// A run builds each operator, and connects to its environment's cluster meanwhile.
// It checks all that it can before it changes anything there. It then installs the
// operator's namespace, CRDs, ConfigMaps and Secrets, and starts the process with the
// arguments, variables and files that its pod would have. Once the process is ready,
// the run registers its webhooks and creates its seeds. When the run ends, it removes
// what it made, and nothing else.
//
// A CRD policy says what that means for CRDs: see [WithEphemeralCRDs], [WithPersistentCRDs],
// [RequireExistingCRDs] and [SkipCRDs]. [WithArgs], [WithEnv] and [WithFile] adjust the
// process, and [WithSeed] gives it something to reconcile.
//
// # States
//
// Operators, services, prerequisites and clusters are all resources, and each has a state,
// which "apphost status" shows. A save has an operator built again while its old process
// still runs, so an edit that does not compile costs nothing.
//
//	waiting ──▶ starting ──▶ ready ──save──▶ building ──▶ edit-failed
//	             ▲   │       │  ▲               │
//	             │   ▼       ▼  │               └──▶ starting, or ready with no restart
//	            crashed    unhealthy, standby
//
// "apphost stop NAME" leads from any of these to stopped, and a task ends as completed.
//
// # For maintainers
//
// This package is a facade. Under internal, engine has start-up and teardown as lists of steps.
// It gives each resource a supervisor, the one state machine, which drives a workload. A workload
// gets immutable versions from source, puts them into a cluster with install, and derives their
// processes with launch. They all report events to one journal, of which the terminal, the
// commands of a second terminal and the dashboard are views. See docs/architecture.md.
package runmode
