package console

import (
	"context"
	"fmt"
	"os"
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
	variable := "APPHOST_PARAM_" + model.VariableName(p.Name)
	if value, found := os.LookupEnv(variable); found {
		return value, nil
	}
	file, err := dotenv.Read(v.dotEnv)
	if value, found := file[variable]; found || err != nil {
		return value, err
	}
	if p.Default != nil && useDefault {
		return *p.Default, nil
	}
	if v.user.terminal == nil {
		return "", fmt.Errorf("the parameter %q has no value: set %s, in the environment or in %s, or pass --param %[1]s=VALUE",
			p.Name, variable, v.dotEnv)
	}
	value, err := v.user.ask(ctx, fmt.Sprintf("Value of %s: ", p.Name), p.Secret)
	if err != nil {
		return "", fmt.Errorf("no value was given for the parameter %q: %w", p.Name, err)
	}
	return value, nil
}
