package since

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/earlier"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// locate returns a checkout that has an operator's folder within it.
type locate func(ctx context.Context, dir string) (earlier.Checkout, error)

func fromGit(ctx context.Context, ref string, present []Present) ([]pair, error) {
	commit, err := earlier.Open(ref)
	if err != nil {
		return nil, err
	}
	defer commit.Close()
	return fromCheckouts(ctx, present, commit.Checkout)
}

// fromCheckouts loads each operator from its earlier source, with the options that the AppHost has now.
func fromCheckouts(ctx context.Context, present []Present, locate locate) ([]pair, error) {
	cache, err := process.NewTempDir("", "from-cache")
	if err != nil {
		return nil, err
	}
	defer cache.Remove()
	var pairs []pair
	for _, p := range present {
		for i, member := range p.Target.Members {
			checkout, err := locate(ctx, member.Operator.Source.Dir)
			if err != nil {
				return nil, err
			}
			before, err := loadEarlier(ctx, member, checkout, cache.Path)
			if err != nil {
				return nil, err
			}
			next := pair{name: member.Operator.Name, before: before, after: p.Bundle.Operators[i].Objects}
			pairs = append(pairs, next)
		}
	}
	return pairs, nil
}

// loadEarlier returns nothing for an operator that did not exist yet.
func loadEarlier(ctx context.Context, member bundle.Member, checkout earlier.Checkout, cache string) ([]*manifest.Object, error) {
	source, existed := checkout.Source(member.Operator.Source, cache)
	if !existed {
		return nil, nil
	}
	op := *member.Operator
	op.Source = source
	// Its icon may not have existed yet.
	options := *member.Options
	options.Metadata = nil
	b, err := bundle.Load(ctx, []bundle.Member{{Operator: &op, Options: &options}}, "")
	if err != nil {
		return nil, err
	}
	return b.Objects(), nil
}
