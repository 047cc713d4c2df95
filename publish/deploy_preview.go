package publish

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/diff"
)

type previewed struct {
	located
	// Provisioning is what would be created in a cloud.
	Provisioning  []string          `json:"provisioning,omitempty"`
	Images        map[string]string `json:"images"`
	Changes       []objectChange    `json:"changes"`
	Prerequisites []string          `json:"prerequisites,omitempty"`
}

type objectChange struct {
	Object string `json:"object"`
	// Action is "create", "update" or "delete".
	Action string `json:"action"`
	Diff   string `json:"diff"`
}

func (p *previewed) add(o *manifest.Object, before, after *unstructured.Unstructured) (err error) {
	change := objectChange{Object: o.GetKind() + " " + path.Join(o.GetNamespace(), o.GetName()), Action: "update"}
	if before == nil {
		change.Action = "create"
	} else if after == nil {
		change.Action = "delete"
	}
	if change.Diff, err = diff.Text(change.Object, before, after); change.Diff != "" {
		p.Changes = append(p.Changes, change)
	}
	return err
}

// preview is deploy --dry-run. It builds the images, since their names are part of the difference.
func (d *deployment) preview(ctx context.Context) error {
	r, err := d.existing(ctx, d.app)
	if err != nil {
		return err
	}
	if r != nil {
		defer r.close(ctx)
	}
	to, err := d.prepare(ctx, r)
	if err != nil {
		return err
	}
	result := &previewed{Images: d.imageNames(), Changes: []objectChange{}}
	if result.Provisioning, err = d.previewProvisioning(ctx); err != nil {
		return err
	}
	for _, resource := range d.prerequisites() {
		d.app.Progress.Infof("A deploy would first install what is missing of the prerequisite %q", resource.Name)
		result.Prerequisites = append(result.Prerequisites, resource.Name)
	}
	var where string
	if r == nil {
		result.located = located{Environment: d.target.name, Release: d.target.releaseName(), Namespace: d.bundle.Namespace}
		where = fmt.Sprintf("environment %q, whose cluster would be created", d.target.name)
		err = d.previewNewCluster(to, result)
	} else {
		result.located, where = r.locate(), r.String()
		err = d.previewRelease(ctx, r, to, result)
	}
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, step := range result.Provisioning {
		fmt.Fprintln(&text, "In the cloud:", step)
	}
	count := map[string]int{}
	for i, change := range result.Changes {
		// A live object may hold a secret that someone else put there.
		change.Diff = d.app.Progress.Redact(change.Diff)
		result.Changes[i] = change
		text.WriteString(change.Diff)
		count[change.Action]++
	}
	fmt.Fprintf(&text, "Dry run of %s: %d to create, %d to update, %d to delete", where, count["create"], count["update"], count["delete"])
	return report(d.app, d.flags.JSON, result, text.String())
}

func (d *deployment) previewNewCluster(to route, result *previewed) error {
	values, err := d.values(nil, to)
	if err != nil {
		return err
	}
	rendered, err := helm.Render(d.chart.Files, result.Release, result.Namespace, values)
	if err != nil {
		return err
	}
	objects, err := manifest.Parse([]byte(rendered.Manifest), "the rendered chart")
	for _, o := range objects {
		err = cmp.Or(err, result.add(o, nil, &o.Unstructured))
	}
	return err
}

func (d *deployment) previewRelease(ctx context.Context, r *release, to route, result *previewed) error {
	c, err := d.check(ctx, r, to)
	if err != nil {
		return err
	}
	for _, o := range c.objects {
		after := &o.Unstructured
		if live := c.live[o]; live != nil {
			if after, err = r.DryRunUpdate(ctx, cmp.Or(counterpart(c.previous, o), o), o, live); err != nil {
				return fmt.Errorf("the cluster would refuse the change to %s: %w", o, err)
			}
		}
		if err := result.add(o, c.live[o], after); err != nil {
			return err
		}
	}
	for _, o := range c.previous {
		if counterpart(c.objects, o) != nil || outlivesRelease(o) {
			continue
		}
		live, err := r.Cluster.Get(ctx, o)
		if live != nil {
			err = result.add(o, live, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
