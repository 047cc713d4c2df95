package helm

import (
	"context"
	"encoding/json"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// MissingKindsError says that a chart has objects of kinds that the cluster does not serve.
type MissingKindsError struct {
	// Groups are those kinds' API groups.
	Groups []string
	error
}

// missingKind finds the group in Helm's error, which has no type to go by.
var missingKind = regexp.MustCompile(`no matches for kind "[^"]*" in version "([^"/]*)`)

// DryRun returns the objects that a change would give the release, even a busy
// one. It writes nothing, and leaves the check of the objects' owners to the caller.
func (c Client) DryRun(ctx context.Context, change Change) ([]*manifest.Object, error) {
	loaded, err := change.Chart.load()
	if err != nil {
		return nil, err
	}
	config, err := c.openForReading(ctx)
	if err != nil {
		return nil, err
	}
	install := c.newInstall(config, change)
	install.DryRunOption, install.TakeOwnership, install.IsUpgrade = "server", true, change.From.Installed()
	rendered, err := install.Run(loaded, change.Values)
	if err == nil {
		return c.Objects(ctx, describe(rendered))
	}
	missing := &MissingKindsError{error: err}
	for _, match := range missingKind.FindAllStringSubmatch(err.Error(), -1) {
		missing.Groups = append(missing.Groups, match[1])
	}
	if len(missing.Groups) > 0 {
		return nil, missing
	}
	return nil, err
}

// DryRunUpdate returns what an upgrade would make of a live object, whose manifest goes from previous to next.
// The server applies Helm's patch in a dry run, so its defaults and spellings show as no difference.
func (c Client) DryRunUpdate(ctx context.Context, previous, next *manifest.Object, live *unstructured.Unstructured) (
	*unstructured.Unstructured, error,
) {
	client, err := c.Cluster.For(ctx, next)
	if err != nil {
		return nil, err
	}
	next = next.Clone()
	c.ID().Mark(next)
	patchType, patch, err := threeWayPatch(previous, next, live)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: helmmark.FieldManager}
	return client.Patch(ctx, live.GetName(), patchType, patch, options)
}

// threeWayPatch gives the patch that Helm 3 sends: a strategic one for a built-in kind, and a merge patch for any other.
func threeWayPatch(previous, next *manifest.Object, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	var texts [3][]byte
	for i, fields := range []map[string]any{previous.Object, next.Object, live.Object} {
		text, err := json.Marshal(fields)
		if err != nil {
			return "", nil, err
		}
		texts[i] = text
	}
	typed, err := scheme.Scheme.New(next.GroupVersionKind())
	if err != nil || next.Is(manifest.CRD) {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(texts[0], texts[1], texts[2])
		return types.MergePatchType, patch, err
	}
	fields, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(texts[0], texts[1], texts[2], fields, true)
	return types.StrategicMergePatchType, patch, err
}
