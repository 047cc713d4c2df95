package controller

import (
	"context"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
)

// Tokens finds each org's token in the Secret of that name, and keeps it until the operator restarts.
type Tokens struct {
	Client    client.Reader
	Namespace string

	known sync.Map
}

// For returns an org's token.
func (t *Tokens) For(ctx context.Context, org string) (string, error) {
	if token, ok := t.known.Load(org); ok {
		return token.(string), nil
	}
	var secret corev1.Secret
	if err := t.Client.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: org}, &secret); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading the token of org %s: %w", org, err)
	}
	token := strings.TrimSpace(string(secret.Data["token"]))
	if token == "" {
		return "", fmt.Errorf("org %s has no token: create the Secret %s/%[1]s with the key token and the label %[3]s=%[4]s",
			org, t.Namespace, manifest.ManagedBy, manifest.Operator)
	}
	t.known.Store(org, token)
	return token, nil
}
