package apphost

import (
	"errors"
	"reflect"

	"github.com/operatorhost/operatorhost/internal/model"
)

// Dependency is an *Operator, a *Resource or a *Prerequisite.
type Dependency interface {
	identity() (*App, string)
}

func (o *Operator) identity() (*App, string)    { return o.app, o.spec.Name }
func (d *declaration) identity() (*App, string) { return d.app, d.spec.Name }

func (a *App) nameOf(d Dependency) (string, error) {
	if d == nil || reflect.ValueOf(d).IsZero() {
		return "", errors.New("it depends on nil: declare the other first")
	}
	app, name := d.identity()
	if app != a {
		return "", errors.New("it depends on " + name + ", which belongs to another AppHost")
	}
	return name, nil
}

func (a *App) addWaits(wiring *model.Wiring, completion bool, others []Dependency) error {
	for _, other := range others {
		name, err := a.nameOf(other)
		if err != nil {
			return err
		}
		wiring.Waits = append(wiring.Waits, model.Wait{Name: name, Completion: completion})
	}
	return nil
}

func (a *App) addReference(wiring *model.Wiring, to *Resource) error {
	name, err := a.nameOf(to)
	if err == nil {
		wiring.References = append(wiring.References, name)
	}
	return err
}

// WithReference gives the operator Aspire's variables for a resource: services__<name>__<endpoint>__0
// and <NAME>_<ENDPOINT> for each endpoint, and ConnectionStrings__<name>. It does not wait for it.
func (o *Operator) WithReference(to *Resource) *Operator {
	o.note(o.app.addReference(&o.spec.Wiring, to))
	return o
}

// WaitFor starts the operator only once the others are ready, and stops it before them.
func (o *Operator) WaitFor(others ...Dependency) *Operator {
	o.note(o.app.addWaits(&o.spec.Wiring, false, others))
	return o
}

// WaitForCompletion starts the operator only once a program has exited with 0.
func (o *Operator) WaitForCompletion(task *Resource) *Operator {
	o.note(o.app.addWaits(&o.spec.Wiring, true, []Dependency{task}))
	return o
}

// WithReference is as Operator.WithReference.
func (r *Resource) WithReference(to *Resource) *Resource {
	r.runs("WithReference")
	r.note(r.app.addReference(&r.spec.Wiring, to))
	return r
}

// WaitFor is as Operator.WaitFor.
func (r *Resource) WaitFor(others ...Dependency) *Resource {
	r.note(r.app.addWaits(&r.spec.Wiring, false, others))
	return r
}

// WaitForCompletion is as Operator.WaitForCompletion.
func (r *Resource) WaitForCompletion(task *Resource) *Resource {
	r.note(r.app.addWaits(&r.spec.Wiring, true, []Dependency{task}))
	return r
}
