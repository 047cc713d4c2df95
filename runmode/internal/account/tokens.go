package account

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

const tokenLifetime = time.Hour

// tokens keeps the account's token, in memory only.
type tokens struct {
	client corev1.ServiceAccountsGetter
	now    func() time.Time

	mu               sync.Mutex
	account          rights.Account
	token            string
	refresh, expires time.Time
}

// use always asks for a new token: the account may have been deleted and made again under its old name.
func (t *tokens) use(ctx context.Context, account rights.Account) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.request(ctx, account)
}

func (t *tokens) identity() rights.Account {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.account
}

// get replaces a token that is past half its life.
func (t *tokens) get(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.token == "" {
		return "", errors.New("the service account has not been created yet")
	}
	if t.now().After(t.refresh) {
		if err := t.request(ctx, t.account); err != nil && t.now().After(t.expires) {
			return "", err
		}
	}
	return t.token, nil
}

func (t *tokens) request(ctx context.Context, account rights.Account) error {
	// Without the monotonic reading, which stands still while a laptop sleeps.
	asked := t.now().Round(0)
	issued, err := t.client.ServiceAccounts(account.Namespace).CreateToken(ctx, account.Name, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("requesting a token for ServiceAccount %s/%s: %w", account.Namespace, account.Name, err)
	}
	lifetime := tokenLifetime
	if seconds := issued.Spec.ExpirationSeconds; seconds != nil {
		lifetime = time.Duration(*seconds) * time.Second
	}
	t.account, t.token = account, issued.Status.Token
	t.refresh, t.expires = asked.Add(lifetime/2), asked.Add(lifetime)
	return nil
}
