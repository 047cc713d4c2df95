package publish

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

func (t *target) request(ctx context.Context, app *Input, purpose environments.Purpose) environments.Request {
	req := app.Connector.Request(ctx, t.name, purpose)
	req.DeployTarget, req.Workloads = true, t.workloads
	return req
}

// describeWorkloads tells the provider which ServiceAccounts the pods will have, once the user's values are applied.
func (d *deployment) describeWorkloads() {
	for _, op := range d.bundle.Operators {
		account, _, _ := unstructured.NestedString(d.overrides, chart.Key(op.Name), "serviceAccount", "name")
		if account == "" {
			account = op.Account
		}
		d.target.workloads = append(d.target.workloads, environments.Workload{Name: op.Name, Namespace: d.bundle.Namespace, ServiceAccount: account})
	}
}

// addIdentities ties the pods to the cloud identities that the provider made for them.
func (r *release) addIdentities(values map[string]any) {
	asValues := func(pairs map[string]string) map[string]any {
		converted := map[string]any{}
		for key, value := range pairs {
			converted[key] = value
		}
		return converted
	}
	for operator, identity := range r.cluster.Identities {
		helm.MergeValues(values, map[string]any{chart.Key(operator): map[string]any{
			"podLabels": asValues(identity.PodLabels), "serviceAccount": map[string]any{"annotations": asValues(identity.ServiceAccountAnnotations)},
		}})
	}
}

// previewProvisioning returns what a deploy would create in a cloud.
func (d *deployment) previewProvisioning(ctx context.Context) ([]string, error) {
	cloud, ok := d.app.Connector.Provider(d.target.name).(environments.Provisioner)
	if !ok {
		return nil, nil
	}
	steps, err := cloud.Plan(ctx, d.target.request(ctx, d.app, environments.ForDeploy))
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", d.target.name, err)
	}
	return steps, nil
}

// provisioner returns the environment that --deprovision acts on. One that is only run
// against has no target, and may have been provisioned all the same.
func provisioner(app *Input, t *target, name string) (*model.Environment, error) {
	env := app.Environment(name)
	if t != nil {
		env = t.env
	}
	if _, ok := app.Connector.Provider(env.Name).(environments.Provisioner); !ok {
		return nil, console.UsageError{Err: fmt.Errorf("--deprovision: environment %q creates nothing in a cloud", env.Name)}
	}
	return env, nil
}

func deprovision(ctx context.Context, app *Input, env *model.Environment, deployTarget bool) (removed []string, text string, err error) {
	req := app.Connector.Request(ctx, env.Name, environments.ForExisting)
	req.DeployTarget = deployTarget
	if removed, err = app.Connector.Provider(env.Name).(environments.Provisioner).Deprovision(ctx, req); err != nil {
		return nil, "", fmt.Errorf("environment %q: %w", env.Name, err)
	}
	if len(removed) == 0 {
		return []string{}, "Nothing to deprovision: no cloud resource is tagged as this AppHost's", nil
	}
	return removed, "Deprovisioned:\n  " + strings.Join(removed, "\n  "), nil
}
