package destroy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// confirm shows the survey and asks. The answer may take a while, so it then counts the
// instances again, and asks once more if there are new ones. It returns the later survey.
func confirm(ctx context.Context, user *console.Console, r *helmrelease.Release, first survey) (survey, error) {
	user.Progress.Infof("This removes %s:\n  %s", r, strings.Join(first.removed(), "\n  "))
	user.Progress.Infof("It keeps:\n  %s", strings.Join(append([]string{"Namespace " + r.Location.Namespace}, first.staying...), "\n  "))
	unsaved := backup.Unsaved(ctx, r.Kube, first.instances())
	if err := ask(ctx, user, r, first, slices.Concat(first.stranded(), unsaved)); err != nil {
		return first, err
	}
	second := first
	second.crds = nil
	var warnings []string
	for _, before := range first.crds {
		now := count(ctx, r.Kube, before.CRD)
		second.crds = append(second.crds, now)
		added := without(now.instances, before.instances)
		if len(added) == 0 {
			continue
		}
		warnings = append(warnings, fmt.Sprintf("%s has gained %s since it was listed: %s",
			now.Name, plural(len(added), "instance"), firstNames(added)))
		if !first.operatorRunning {
			warnings = append(warnings, describeFinalizers(now.Name, added, skippedConsequence)...)
		}
	}
	if len(warnings) == 0 {
		return second, context.Cause(ctx)
	}
	return second, ask(ctx, user, r, second, warnings)
}

func ask(ctx context.Context, user *console.Console, r *helmrelease.Release, s survey, warnings []string) error {
	if s.operatorRunning && len(s.instances()) > 0 {
		user.Progress.Infof("The instances go first, so the operator runs their finalizers, which may delete things outside the cluster.")
	}
	for _, warning := range warnings {
		user.Progress.Warnf("%s", warning)
	}
	if len(s.crds) == 0 {
		return user.Confirm(ctx, fmt.Sprintf("Uninstall %s?", r))
	}
	instances := plural(len(s.instances()), "instance")
	if slices.ContainsFunc(s.crds, func(c crdToDelete) bool { return c.uncounted != nil }) {
		instances = "an unknown number of instances"
	}
	return user.Confirm(ctx, fmt.Sprintf("Destroy %s, and delete %s with %s?", r, plural(len(s.crds), "CRD"), instances))
}
