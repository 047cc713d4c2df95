package progress

import (
	"strings"

	"github.com/operatorhost/operatorhost/internal/event"
)

// ReadyText tells how to reach a run that is ready. The sentence howToStop is a part of it.
func ReadyText(status event.Status, howToStop string) string {
	var text string
	if status.Dashboard != "" {
		text = "Dashboard: " + status.Dashboard + "\n"
	}
	if len(status.Environments) == 0 {
		return text + "No cluster is in use. " + howToStop
	}
	quoted := "'" + strings.ReplaceAll(status.Kubeconfig, "'", `'\''`) + "'"
	return text + "Ready. " + howToStop + " To reach the cluster from another terminal:\n    export KUBECONFIG=" + quoted
}
