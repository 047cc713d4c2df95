package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// Scripts read these results, so both forms are pinned.
func TestResultsOfDeployAndDestroy(t *testing.T) {
	const (
		where    = `"environment":"prod","cluster":"the lab","release":"op","namespace":"ops"`
		nowhere  = `"environment":"prod","release":"op","namespace":"ops"`
		release  = `release "op" in namespace ops of the lab`
		noLists  = `"removed":[],"kept":[],"instances":0,"stranded":[]`
		oneDiff  = `"images":{},"changes":[{"object":"Service ops/op","action":"update","diff":"-a\n+b\n"}]`
		oneCount = ": 0 to create, 1 to update, 0 to delete\n"
	)
	expectPrinted(t, deployedLines, where+`,"revision":2,"images":{"api":"a:1","op":"o:1"}`,
		func(r *publish.DeployResult) { r.Workloads = []string{"op", "api"} },
		"Deployed revision 2 of "+release+"\n  op runs o:1\n  api runs a:1\n")
	expectPrinted(t, dryRunLines, where+","+oneDiff, nil, "-a\n+b\nDry run of "+release+oneCount)
	expectPrinted(t, dryRunLines, nowhere+`,"provisioning":["create a cluster"],`+oneDiff,
		func(r *publish.DryRunResult) { r.NoCluster = true },
		"In the cloud: create a cluster\n-a\n+b\n"+`Dry run of environment "prod", whose cluster would be created`+oneCount)
	expectPrinted(t, destroyedLines, where+","+noLists,
		func(r *publish.DestroyResult) { r.Uninstalled, r.DeletedCRDs = true, []string{"a CRD"} },
		"Uninstalled "+release+"\nDeleted a CRD\n")
	expectPrinted(t, destroyedLines, where+","+noLists, nil, "Nothing to destroy: there is no "+release+"\n")
	expectPrinted(t, destroyedLines, nowhere+","+noLists,
		func(r *publish.DestroyResult) { r.NoCluster = true }, `Nothing to destroy: environment "prod" has no cluster`+"\n")
	expectPrinted(t, destroyedLines, where+","+noLists+`,"deprovisioned":["a group"]`, nil, "Deprovisioned:\n  a group\n")
	expectPrinted(t, destroyedLines, where+","+noLists+`,"deprovisioned":[]`, nil,
		"Nothing to deprovision: no cloud resource is tagged as this AppHost's\n")
}

// expectPrinted makes a result from the fields of its JSON, and from what complete adds.
func expectPrinted[T any](t *testing.T, lines func(*T) []string, fields string, complete func(*T), want string) {
	t.Helper()
	result := new(T)
	testenv.Must(t, json.Unmarshal([]byte("{"+fields+"}"), result))
	if complete != nil {
		complete(result)
	}
	var text, indented, compact bytes.Buffer
	testenv.Must(t, errors.Join(printResult(&text, false, result, lines), printResult(&indented, true, result, lines)))
	testenv.Must(t, json.Compact(&compact, indented.Bytes()))
	if text.String() != want || compact.String() != "{"+fields+"}" {
		t.Errorf("got:\n%s%s\nwant:\n%s{%s}", &text, &compact, want, fields)
	}
}
