// Package crdlifecycle puts CRDs into a cluster for the length of a run, and
// takes out only what it put in. It needs no AppHost:
//
//	session, err := crdlifecycle.NewSession(config, "my-tests")
//	...
//	defer session.Close(ctx)
//	changes, err := session.Apply(ctx, crdlifecycle.Ephemeral, crds)
//
// Ownership is kept in the cluster, so sessions can share a CRD, and what a
// killed session left is taken over by the next one with the same owner.
//
// It also says whether a change of a CRD is safe. [Validate] finds what an API
// server would refuse, [Compare] lists how the API changes, and [CheckSchemas]
// tries a cluster's objects against the new schemas.
package crdlifecycle

import (
	"fmt"
	"slices"
	"strings"
)

// Policy says how CRDs are treated.
type Policy int

const (
	// Ephemeral creates missing CRDs and removes them at the end. Others are left alone.
	Ephemeral Policy = iota
	// Persistent creates or updates CRDs, and keeps them.
	Persistent
	// Require fails unless every CRD is there and serves the versions that are wanted.
	Require
	// Skip does not look at CRDs.
	Skip
)

var policyNames = []string{"ephemeral", "persistent", "require", "skip"}

// ParsePolicy is the inverse of Policy.String.
func ParsePolicy(name string) (Policy, error) {
	if i := slices.Index(policyNames, name); i >= 0 {
		return Policy(i), nil
	}
	return 0, fmt.Errorf("%q is not a CRD policy: use one of %s", name, strings.Join(policyNames, ", "))
}

func (p Policy) String() string {
	if p < 0 || int(p) >= len(policyNames) {
		return fmt.Sprintf("Policy(%d)", int(p))
	}
	return policyNames[p]
}

// Action is what happened to a CRD.
type Action string

// The actions of Apply, then those of Close.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Removed   Action = "removed"
	Kept      Action = "kept"
)

// Change is what happened to one CRD.
type Change struct {
	Name   string
	Action Action
	// Managed says that the session may change the CRD: it created it, took it over, or treats it as persistent.
	Managed bool
	// Warning is something that the user should know, or empty.
	Warning string
}

// Summary is what closing a session did.
type Summary struct {
	Changes []Change
	// SkippedFinalizers names each instance that was removed without its finalizers having run, and those finalizers.
	SkippedFinalizers []string
}
