package omni

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// NewSimulatorClient returns a client of cmd/simulator, which has only HTTP: grpc:// is read as http://.
func NewSimulatorClient(connection Connection) Client {
	if address, ok := strings.CutPrefix(connection.Endpoint, "grpc://"); ok {
		connection.Endpoint = "http://" + address
	}
	return simulator{connection, &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: connection.InsecureSkipTLSVerify},
		DisableKeepAlives: true, // A client lasts for one reconcile.
	}}}
}

type simulator struct {
	Connection
	http *http.Client
}

func (s simulator) Ping(ctx context.Context) error {
	return s.call(ctx, http.MethodGet, "ping", nil, nil)
}

func (s simulator) Sync(ctx context.Context, cluster, template string) (out Cluster, err error) {
	err = s.call(ctx, http.MethodPut, "clusters/"+url.PathEscape(cluster), Cluster{Template: template}, &out)
	return out, err
}

func (s simulator) Delete(ctx context.Context, cluster string, destroyMachines bool) error {
	return s.call(ctx, http.MethodDelete, fmt.Sprintf("clusters/%s?destroyMachines=%t", url.PathEscape(cluster), destroyMachines), nil, nil)
}

func (s simulator) Kubeconfig(ctx context.Context, cluster string, request KubeconfigRequest) (out Kubeconfig, err error) {
	err = s.call(ctx, http.MethodPost, "clusters/"+url.PathEscape(cluster)+"/kubeconfig", request, &out)
	return out, err
}

func (s simulator) call(ctx context.Context, method, path string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.Endpoint, "/")+"/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.Key)
	response, err := s.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return ErrUnauthorized
	case response.StatusCode != http.StatusOK:
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return fmt.Errorf("%s %s: %s: %s", method, request.URL, response.Status, bytes.TrimSpace(text))
	case out == nil:
		return nil
	}
	return json.NewDecoder(response.Body).Decode(out)
}
