package publish

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// askParameters adds to the user's values those of the chart's parameters that they leave open.
func (d *deployment) askParameters(ctx context.Context) error {
	for _, p := range d.chart.Parameters {
		given, existing := p.Given(d.overrides)
		if existing && given == nil {
			continue
		}
		value, err := d.parameter(ctx, p.Parameter)
		if err != nil {
			return err
		}
		if given == nil {
			helm.MergeValues(d.overrides, p.Values(value))
		}
	}
	return nil
}

// parameter prefers -f and --set to the usual sources. A secret's default is for runs only.
func (d *deployment) parameter(ctx context.Context, p *model.Parameter) (string, error) {
	given, _ := (&chart.Parameter{Parameter: p}).Given(d.overrides)
	if given == nil {
		return d.app.Value(ctx, p, !p.Secret)
	}
	text, ok := given.(string)
	if !ok {
		// This is how the chart spells a number.
		encoded, err := json.Marshal(given)
		if err != nil {
			return "", fmt.Errorf("the value of the parameter %q: %w", p.Name, err)
		}
		text = string(encoded)
	}
	if p.Secret {
		d.app.Progress.Conceal(text)
	}
	return text, nil
}
