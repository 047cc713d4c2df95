package environments

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const (
	answerTimeout = 8 * time.Second
	// loginTimeout leaves time for an exec plugin that opens a browser.
	loginTimeout = 2 * time.Minute
)

// Probe returns nil if the API server answers and accepts the credentials.
func (c *Cluster) Probe(ctx context.Context) error {
	config, err := c.RESTConfig()
	if err != nil {
		return err
	}
	timeout := answerTimeout
	if config.ExecProvider != nil {
		// Without credentials, so that a server that is away is not mistaken for a slow login.
		if err := getAPI(ctx, rest.AnonymousClientConfig(config), timeout); errors.Is(err, errSilent) {
			return unreachable(c, err)
		}
		timeout = loginTimeout
	}
	switch err := getAPI(ctx, config, timeout); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fmt.Errorf("%s does not accept your credentials (%w): log in to it again", c.Description, err)
	default:
		return unreachable(c, err)
	}
}

func unreachable(cluster *Cluster, err error) error {
	return fmt.Errorf("cannot reach %s (%w): check that the cluster is running and that the kubeconfig is current", cluster.Description, err)
}

var errSilent = errors.New("no answer")

// getAPI asks for /api, which unlike /version is closed to anonymous users.
func getAPI(ctx context.Context, config *rest.Config, timeout time.Duration) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w in %s", errSilent, timeout))
	defer cancel()
	// An exec plugin does not heed the context.
	answer := make(chan error, 1)
	go func() { answer <- client.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error() }()
	select {
	case err = <-answer:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
