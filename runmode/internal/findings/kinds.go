package findings

import (
	"fmt"
	"regexp"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/logs"
)

const (
	// noKindMessage is what controller-runtime logs every 10 seconds of a watch that cannot begin.
	noKindMessage = "if kind is a CRD, it should be installed before calling Start"
	// kindRetry is long enough for the next of those.
	kindRetry = 15 * time.Second
)

var noKindError = regexp.MustCompile(`no matches for kind "([^"]+)" in version "([^"]+)"`)

// missingKinds finds a controller that never starts, as it watches a kind that the cluster does not serve. Its probes pass all the same.
type missingKinds struct {
	board *board
	clip  func(string) string
	// first has when the process first complained, by the finding's ID.
	first map[string]time.Time
}

// printed waits for a retry to fail, since an operator may be about to install the CRD itself.
func (k *missingKinds) printed(entry logs.Entry, now time.Time) {
	if entry.Message != noKindMessage {
		return
	}
	text := entry.ErrorText()
	match := noKindError.FindStringSubmatch(text)
	if match == nil {
		return
	}
	id := fmt.Sprintf("%s/%s", event.MissingKind, digest(match[0]))
	if k.first[id].IsZero() {
		k.first[id] = now
	}
	if now.Sub(k.first[id]) >= grace {
		k.board.raise(event.Finding{
			ID: id, Kind: event.MissingKind,
			Summary:  fmt.Sprintf("it watches %s of %s, which the cluster does not serve", match[1], match[2]),
			Evidence: []string{"That controller has not started, and reconciles nothing: " + k.clip(text)},
			Fix:      "add the kind's CRD to the manifests that the run reads, or with runmode.WithCRDs or WithCRDsFromModule.",
		})
	}
	k.board.doubt(id, now, kindRetry)
}
