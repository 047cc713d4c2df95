package destroy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// These say what follows for a finalizer, on a CRD that stays and on one that goes.
const (
	hangConsequence    = "with the operator gone, deleting them will hang, so delete them first if they are to go"
	skippedConsequence = "the operator is not running, so it is skipped, and whatever it would clean up stays"
)

// strandedOn describes what, of a CRD that stays, depends on the objects that are about to go.
func strandedOn(ctx context.Context, clients *kube.Clients, name string, going []*manifest.Object) []string {
	var found []string
	var instances []kube.Instance
	crd, err := clients.CRD(ctx, name)
	if crd != nil {
		if service := conversionService(crd, going); service != nil {
			found = append(found, fmt.Sprintf("the conversion webhook of %s goes with %s: "+
				"requests that need a conversion will fail until the operator is deployed again", name, service))
		}
		instances, err = clients.Instances(ctx, crd)
	}
	if err != nil {
		return append(found, fmt.Sprintf("finalizers may be stranded, but could not be looked for: %v", err))
	}
	return append(found, describeFinalizers(name, instances, hangConsequence)...)
}

// conversionService returns the one among the objects that serves a CRD's conversion webhook, or nil.
func conversionService(crd *kube.CRD, objects []*manifest.Object) *manifest.Object {
	webhook := ownership.ConversionWebhook(crd)
	if webhook == nil || webhook.ClientConfig.Service == nil {
		return nil
	}
	for _, o := range manifest.Select(objects, manifest.Service) {
		if o.GetName() == webhook.ClientConfig.Service.Name && o.GetNamespace() == webhook.ClientConfig.Service.Namespace {
			return o
		}
	}
	return nil
}

// describeFinalizers has a line for each finalizer that is on any of a CRD's instances.
func describeFinalizers(crd string, instances []kube.Instance, consequence string) []string {
	holders := map[string][]kube.Instance{}
	for _, instance := range instances {
		for _, finalizer := range instance.Finalizers {
			holders[finalizer] = append(holders[finalizer], instance)
		}
	}
	var lines []string
	for _, finalizer := range slices.Sorted(maps.Keys(holders)) {
		lines = append(lines, fmt.Sprintf("finalizer %s is on %s (%s): %s", finalizer, crd, firstNames(holders[finalizer]), consequence))
	}
	return lines
}

// firstNames lists a few instances, and counts the rest.
func firstNames(instances []kube.Instance) string {
	const shown = 5
	var names []string
	for _, instance := range instances[:min(len(instances), shown)] {
		names = append(names, instance.Path())
	}
	if len(instances) > shown {
		names = append(names, fmt.Sprintf("%d more", len(instances)-shown))
	}
	return strings.Join(names, ", ")
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// without returns the instances that are not among the known ones.
func without(instances, known []kube.Instance) []kube.Instance {
	seen := map[types.UID]bool{}
	for _, instance := range known {
		seen[instance.UID] = true
	}
	return slices.DeleteFunc(slices.Clone(instances), func(instance kube.Instance) bool { return seen[instance.UID] })
}
