package chart

import (
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	syncOptions     = "argocd.argoproj.io/sync-options"
	serverSideApply = "ServerSideApply=true"
	// largeCRD is well below the 256 KiB of annotations in which a client-side apply must fit a copy of the object.
	largeCRD = 128 << 10
)

// addSyncOptions tells Argo CD not to prune a kept CRD, which Helm's own annotation does not, and to apply it server-side.
func addSyncOptions(annotations object, size int) {
	unkept, _ := annotations[syncOptions].(string)
	kept := withOption(withOption(unkept, "Prune=false"), serverSideApply)
	if size > largeCRD {
		unkept = withOption(unkept, serverSideApply)
	}
	if unkept == "" {
		annotations[syncOptions] = yamlgen.Optional{If: ".Values.keep", Value: kept}
		return
	}
	annotations[syncOptions] = yamlgen.Expr(fmt.Sprintf("ternary %s %s .Values.keep | quote", literal(kept), literal(unkept)))
}

// withOption leaves a list that already has a value for the option as it is.
func withOption(options, option string) string {
	name, _, _ := strings.Cut(option, "=")
	for given := range strings.SplitSeq(options, ",") {
		if strings.HasPrefix(strings.TrimSpace(given), name+"=") {
			return options
		}
	}
	return strings.TrimPrefix(options+","+option, ",")
}
