package console

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/operatorhost/operatorhost/internal/dotenv"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// parameterValues finds each parameter's value the first time that it is needed.
type parameterValues struct {
	user     *prompter
	progress *progress.Reporter
	dotEnv   string

	mu    sync.Mutex
	known map[string]string
}

func (v *parameterValues) get(ctx context.Context, p *model.Parameter, useDefault bool) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	value, found := v.known[p.Name]
	if !found {
		var err error
		if value, err = v.find(ctx, p, useDefault); err != nil {
			return "", err
		}
		v.known[p.Name] = value
	}
	if p.Secret {
		v.progress.Conceal(value)
	}
	return value, nil
}

func (v *parameterValues) find(ctx context.Context, p *model.Parameter, useDefault bool) (string, error) {
	if value, found, err := lookUp(p, v.dotEnv); found || err != nil {
		return value, err
	}
	if p.Default != nil && useDefault {
		return *p.Default, nil
	}
	if v.user.terminal == nil {
		return "", fmt.Errorf("the parameter %q has no value: set %s, in the environment or in %s, or pass --param %[1]s=VALUE",
			p.Name, variableOf(p), v.dotEnv)
	}
	value, err := v.user.ask(ctx, fmt.Sprintf("Value of %s: ", p.Name), p.Secret)
	if err != nil {
		return "", fmt.Errorf("no value was given for the parameter %q: %w", p.Name, err)
	}
	return value, nil
}

func variableOf(p *model.Parameter) string { return "APPHOST_PARAM_" + model.VariableName(p.Name) }

// lookUp finds a parameter's variable in the environment, or else in the .env file.
func lookUp(p *model.Parameter, dotEnv string) (value string, found bool, err error) {
	if value, found = os.LookupEnv(variableOf(p)); found {
		return value, true, nil
	}
	file, err := dotenv.Read(dotEnv)
	value, found = file[variableOf(p)]
	return value, found, err
}

// SecretValues returns the values of the secret parameters that can be had without asking. Those that another
// source overrides are among them, since children inherit the environment. A default counts only if it would be used.
func SecretValues(declared []*model.Parameter, given map[string]string, dotEnv string) []string {
	// A file that cannot be read is reported when a value is needed.
	file, _ := dotenv.Read(dotEnv)
	var all []string
	for _, p := range declared {
		if !p.Secret {
			continue
		}
		values := []string{given[p.Name], os.Getenv(variableOf(p)), file[variableOf(p)]}
		values = slices.DeleteFunc(values, func(value string) bool { return value == "" })
		if len(values) == 0 && p.Default != nil {
			values = append(values, *p.Default)
		}
		all = append(all, values...)
	}
	return all
}
