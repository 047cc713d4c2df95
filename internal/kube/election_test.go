package kube

import (
	"fmt"
	"testing"
)

func TestElectionLines(t *testing.T) {
	for line, want := range map[string]string{
		`I0102 03:04:05.000006 7 leaderelection.go:257] attempting to acquire leader lease my-ns/80807133.my.domain...`: "my-ns/80807133.my.domain false",
		`I0102 03:04:05.000006 7 leaderelection.go:271] successfully acquired lease my-ns/80807133.my.domain`:           "my-ns/80807133.my.domain true",
		`I0102 03:04:05.000006 7 leaderelection.go:258] "Attempting to acquire leader lease..." lock="ns/op"`:           "ns/op false",
		`{"level":"info","logger":"a/b","msg":"Successfully acquired lease","lock":"ns/op"}`:                            "ns/op true",
		`{"msg":"attempting to acquire leader lease ns/op...\n","caller":"leaderelection/leaderelection.go:257"}`:       "ns/op false",
		`{"msg":"successfully acquired lease ns/op\n"}`:                                                                 "ns/op true",
		"2026-01-02T03:04:05Z\tINFO\tSuccessfully acquired lease\t{\"lock\": \"ns/op\"}":                                "ns/op true",
		`time=t level=INFO msg="Successfully acquired lease" lock=ns/op`:                                                "ns/op true",
		`E0102 03:04:05.000006 7 leaderelection.go:436] error retrieving lease lock ns/op: forbidden`:                   "",
		`reconciled the lease ns/op`: "",
	} {
		got := ""
		if lease, won, ok := ParseElection(line); ok {
			got = fmt.Sprint(lease, " ", won)
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", line, got, want)
		}
	}
}
