// Package account lets a local process act with the rights that the operator's
// pod would have, and explains what those rights deny.
package account

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

const requestTimeout = 30 * time.Second

// Input is what an account needs.
type Input struct {
	// Config has the user's own rights, which create the account and its tokens.
	Config *rest.Config
	// Owner removes the account's objects when it closes.
	Owner *ownership.Run
	// Name is the operator's.
	Name string
	// Denied is called with what each refused request lacked, from any goroutine.
	Denied func(rights.Right)
	// Observers are the proxy's.
	Observers []apiproxy.Observer
}

// Account is a ServiceAccount of one run, and the local address that acts as it.
type Account struct {
	in     Input
	admin  kubernetes.Interface
	tokens *tokens
	proxy  *apiproxy.Proxy
	// self asks as the account.
	self kubernetes.Interface

	applying sync.Mutex
	made     []ownership.Ref
	granted  []grant
}

// Start opens the local address, which works from the first Apply until Close.
func Start(ctx context.Context, in Input) (*Account, error) {
	admin := in.Owner.Clients().Typed
	a := &Account{in: in, admin: admin, tokens: &tokens{client: admin.CoreV1(), now: time.Now}}
	var err error
	observers := append(slices.Clone(in.Observers), a.explain)
	if a.proxy, err = apiproxy.Start(ctx, apiproxy.Input{Config: in.Config, Token: a.tokens.get, Observers: observers}); err != nil {
		return nil, fmt.Errorf("operator %q: opening a local address for its service account: %w", in.Name, err)
	}
	a.self, err = kubernetes.NewForConfig(&rest.Config{
		Host: a.proxy.URL(), BearerToken: a.proxy.Secret, TLSClientConfig: rest.TLSClientConfig{CAData: a.proxy.CA},
		Timeout: requestTimeout, QPS: -1,
	})
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Apply makes the account's rights those that p gives its pod, and returns once the cluster honours them.
func (a *Account) Apply(ctx context.Context, p *project.Project) error {
	a.applying.Lock()
	defer a.applying.Unlock()
	err := a.apply(ctx, p)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("operator %q cannot run as its service account: %w: use a context that may create roles, bindings and tokens, "+
			"or run without that option", a.in.Name, err)
	} else if err != nil {
		return fmt.Errorf("operator %q cannot run as its service account: %w", a.in.Name, err)
	}
	return nil
}

func (a *Account) apply(ctx context.Context, p *project.Project) error {
	wanted, err := a.plan(ctx, p)
	if err != nil {
		return err
	}
	var refs []ownership.Ref
	for _, o := range wanted.objects {
		refs = append(refs, o.ref)
		if !slices.Contains(a.made, o.ref) {
			a.made = append(a.made, o.ref)
		}
		if _, err := a.in.Owner.Ensure(ctx, o.ref, &o.Unstructured, o.existing); apierrors.IsNotFound(err) {
			return fmt.Errorf("%s: %w: create the namespace %q first", o.Source, err, o.ref.Namespace)
		} else if err != nil {
			return fmt.Errorf("%s: %w", o.Source, err)
		}
	}
	if err := a.tokens.use(ctx, wanted.account); err != nil {
		return err
	}
	_, err = a.in.Owner.Release(ctx, func(ref ownership.Ref) bool {
		return slices.Contains(a.made, ref) && !slices.Contains(refs, ref)
	})
	if err != nil {
		return err
	}
	before := a.granted
	a.made, a.granted = refs, wanted.grants
	return a.await(ctx, p.Namespace, before, wanted.grants)
}

// Proxy is the local address.
func (a *Account) Proxy() *apiproxy.Proxy { return a.proxy }

// Close closes the local address. The objects in the cluster go with their Owner.
func (a *Account) Close() { a.proxy.Close() }
