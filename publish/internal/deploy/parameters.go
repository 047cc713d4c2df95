package deploy

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// parameters finds the values of parameters. What -f and --set give comes before the usual sources.
type parameters struct {
	user      *console.Console
	overrides map[string]any
}

// fillIn adds to the overrides those of the chart's parameters that they leave open.
func (ps parameters) fillIn(ctx context.Context, used []*chart.Parameter) error {
	for _, p := range used {
		given, existing := p.Given(ps.overrides)
		if existing && given == nil {
			continue
		}
		value, err := ps.value(ctx, p.Parameter)
		if err != nil {
			return err
		}
		if given == nil {
			helm.MergeValues(ps.overrides, p.Values(value))
		}
	}
	return nil
}

func (ps parameters) value(ctx context.Context, p *model.Parameter) (string, error) {
	given, _ := (&chart.Parameter{Parameter: p}).Given(ps.overrides)
	if given == nil {
		// A secret's default is for runs only.
		return ps.user.Value(ctx, p, !p.Secret)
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
		ps.user.Progress.Conceal(text)
	}
	return text, nil
}
