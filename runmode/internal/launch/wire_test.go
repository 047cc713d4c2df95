package launch

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// The parity test in the apphost package covers what a pod has too. These are the cases that only a run has.

func TestDollarsInAnExecutableAreItsOwn(t *testing.T) {
	script := &model.Resource{Name: "script", Kind: model.Executable, Args: []string{"echo $$ $(A) ${apphost:price}"},
		Env: []corev1.EnvVar{{Name: "A", Value: "a"}}}
	app := &model.App{Resources: []*model.Resource{script}, Parameters: []*model.Parameter{{Name: "price"}}}
	values, err := NewValues(app, newPool(t), Sources{Parameter: func(context.Context, *model.Parameter, bool) (string, error) { return "$5", nil }})
	testenv.Must(t, err)
	args, _, err := values.WireService(t.Context(), script, nil)
	if want := []string{"echo $$ $(A) $5"}; err != nil || !slices.Equal(args, want) {
		t.Errorf("got %q, %v; want %q", args, err, want)
	}
}

func TestTheRunsOwnVariableReplacesAReference(t *testing.T) {
	app := &model.App{Resources: []*model.Resource{
		{Name: "api", Kind: model.GoApp, Endpoints: []model.Endpoint{{Name: "http", Scheme: "http"}}},
		{Name: "listener", Kind: model.Executable, ConnectionString: "127.0.0.1:5432"},
	}}
	operator := &model.Operator{
		Wiring: model.Wiring{References: []string{"api", "listener"}},
		Run:    &model.Run{Env: []corev1.EnvVar{{Name: "API_HTTP", Value: "mine$$"}}},
	}
	values, err := NewValues(app, newPool(t), Sources{})
	testenv.Must(t, err)
	in := input(t, Input{}, `env: [{name: URL, value: $(API_HTTP)/v1}]`)
	wired, err := values.WireOperator(t.Context(), operator, in.Project)
	testenv.Must(t, err)
	in.Env, in.References = wired.Env, wired.References
	plan, err := Derive(t.Context(), in)
	testenv.Must(t, err)
	// The last looks like an address to listen on, and must not be moved like one.
	for _, want := range []string{"API_HTTP=mine$$", "URL=mine$$/v1", "ConnectionStrings__listener=127.0.0.1:5432"} {
		if !slices.Contains(plan.Env, want) {
			t.Errorf("%s is not among %q", want, plan.Env)
		}
	}
}
