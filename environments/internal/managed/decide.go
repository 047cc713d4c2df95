package managed

import "github.com/operatorhost/operatorhost/environments"

// state is what became of the cluster with our name.
type state int

const (
	missing   state = iota
	kept            // by us, or made by someone else
	inUse           // by the run that will remove it
	abandoned       // by a run that would have removed it
)

type action int

const (
	create action = iota
	replace
	reuse
	reuseAndKeep
	offerRemoval
	reportMissing
	reportBusy
)

func decide(found state, purpose environments.Purpose, keep bool) action {
	switch existing := purpose == environments.ForExisting; {
	case found == missing && existing:
		return reportMissing
	case found == missing:
		return create
	case found == abandoned && existing:
		return offerRemoval
	case found == kept || existing:
		return reuse
	case found == abandoned:
		return replace
	case keep:
		return reuseAndKeep
	}
	return reportBusy
}
