package runmode

import (
	"errors"
	"fmt"
	"net"

	"github.com/operatorhost/operatorhost/internal/model"
)

// WithWebhooks sends the operator's webhook calls to the local process even in
// a cluster that is not known to be local. In local clusters that is the default.
func WithWebhooks() Option { return withWebhooks(true) }

// WithoutWebhooks registers no webhooks, and sets ENABLE_WEBHOOKS=false.
func WithoutWebhooks() Option { return withWebhooks(false) }

// WithWebhookRoute is WithWebhooks for an API server that reaches this machine in
// a way that cannot be found, such as a tunnel. It calls host, at the port of
// listen, which is the address on this machine where those calls arrive.
func WithWebhookRoute(host, listen string) Option {
	return func(r *model.RunOptions) {
		withWebhooks(true)(r)
		if _, _, err := net.SplitHostPort(listen); err != nil || host == "" {
			r.Mistakes = append(r.Mistakes, fmt.Errorf("WithWebhookRoute(%q, %q): give a host, and an address such as 127.0.0.1:8443", host, listen))
		}
		r.WebhookHost, r.WebhookListen = host, listen
	}
}

func withWebhooks(on bool) Option {
	return func(r *model.RunOptions) {
		if r.Webhooks != nil && *r.Webhooks != on {
			r.Mistakes = append(r.Mistakes, errors.New("webhooks are switched both on and off: choose one"))
		}
		r.Webhooks = &on
	}
}
