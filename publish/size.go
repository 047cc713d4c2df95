package publish

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

const (
	// recordReserve is left for a user's own values.
	recordReserve = 8 << 10
	// A chart below this fits even if nothing in it compresses, and is spared a rendering.
	certainToFit = helm.MaxRecord / 4
)

// checkSize refuses a chart that Helm could not keep a record of, which would otherwise fail only at install.
func (t *target) checkSize(c *chart.Chart, namespace string) error {
	total := len(fmt.Sprint(c.Withheld))
	for _, data := range c.Files {
		total += len(data)
	}
	if total < certainToFit {
		return nil
	}
	values := map[string]any{}
	helm.MergeValues(values, c.Withheld)
	for _, p := range c.Parameters {
		helm.MergeValues(values, p.Values(p.Name))
	}
	size, err := helm.RecordSize(c.Files, t.releaseName(), namespace, values)
	if err != nil || size <= helm.MaxRecord-recordReserve {
		return err
	}
	names := slices.SortedFunc(maps.Keys(c.Files), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(c.Files[b]), len(c.Files[a])), cmp.Compare(a, b))
	})
	return fmt.Errorf("the release's record would be %d KiB, and Helm keeps it in a Secret of at most %d KiB; the largest file is %s. "+
		"Publish with publish.SkipCRDs() and install the CRDs from PublishAsKubernetesManifests, or split the operators between environments",
		size>>10, helm.MaxRecord>>10, strings.TrimPrefix(names[0], "charts/"))
}
