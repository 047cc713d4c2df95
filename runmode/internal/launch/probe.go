package launch

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/operatorhost/operatorhost/internal/port"
)

// Probe asks a local process whether it is ready.
type Probe struct {
	Port int
	// HTTP is nil where an open port is enough.
	HTTP *corev1.HTTPGetAction
}

var healthSetting = regexp.MustCompile(`health|probe`)

// ContainerPort resolves a port's name or number, or returns 0.
func ContainerPort(c *corev1.Container, port intstr.IntOrString) int32 {
	for _, p := range c.Ports {
		if port.Type == intstr.String && p.Name == port.StrVal {
			return p.ContainerPort
		}
	}
	return int32(port.IntValue())
}

func probePort(c *corev1.Container) int32 {
	switch p := c.ReadinessProbe; {
	case p == nil:
	case p.HTTPGet != nil:
		return ContainerPort(c, p.HTTPGet.Port)
	case p.TCPSocket != nil:
		return ContainerPort(c, p.TCPSocket.Port)
	case p.GRPC != nil:
		return p.GRPC.Port
	}
	return 0
}

func probeOf(c *corev1.Container, ss *settings, plan *Plan) *Probe {
	port := probePort(c)
	if port == 0 {
		return nil
	}
	for _, s := range ss.in(Argument) {
		// The AppHost has switched the endpoint off.
		if s.pinned && healthSetting.MatchString(s.key()) && addressWord.MatchString(s.key()) && (s.value == "0" || s.value == "") {
			return nil
		}
	}
	return &Probe{Port: plan.LocalPort(port), HTTP: c.ReadinessProbe.HTTPGet}
}

// ProbeClient verifies no certificate, like the kubelet.
var ProbeClient = &http.Client{
	Timeout:       2 * time.Second,
	Transport:     &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Check returns nil if the process is ready.
func (p *Probe) Check(ctx context.Context) error {
	address := port.Address(p.Port)
	if p.HTTP == nil {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	scheme := "http"
	if p.HTTP.Scheme == corev1.URISchemeHTTPS {
		scheme = "https"
	}
	return Get(ctx, ProbeClient, scheme+"://"+address+"/"+strings.TrimPrefix(p.HTTP.Path, "/"), p.HTTP.HTTPHeaders)
}

// Get returns nil if the URL answers without an error.
func Get(ctx context.Context, client *http.Client, url string, headers []corev1.HTTPHeader) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	for _, header := range headers {
		req.Header.Add(header.Name, header.Value)
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answers %s", req.URL.Redacted(), resp.Status)
	}
	return nil
}
