package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

type client struct {
	http     *http.Client
	settings map[string]string
}

const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"

func inPod(token string) client {
	authority, err := os.ReadFile(accountDir + "ca.crt")
	if err != nil {
		log.Fatal(err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authority)
	server := "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	return client{http: &http.Client{Transport: &http.Transport{TLSClientConfig: config}}, settings: map[string]string{"server": server, "token": token}}
}

// connect reads ~/.kube/config whatever KUBECONFIG says, as some operators do.
func connect() client {
	data, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), ".kube", "config"))
	if token, podErr := os.ReadFile(accountDir + "token"); err != nil && podErr == nil {
		return inPod(string(token))
	}
	if err != nil {
		log.Fatal(err)
	}
	settings := map[string]string{}
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		settings[key] = value
	}
	pem := func(key string) []byte {
		decoded, _ := base64.StdEncoding.DecodeString(settings[key+"-data"])
		return decoded
	}
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: settings["tls-server-name"]}
	config.RootCAs.AppendCertsFromPEM(pem("certificate-authority"))
	if pair, err := tls.X509KeyPair(pem("client-certificate"), pem("client-key")); err == nil {
		config.Certificates = []tls.Certificate{pair}
	}
	return client{http: &http.Client{Transport: &http.Transport{TLSClientConfig: config}}, settings: settings}
}

func (c client) do(method, path, body string, into any) error {
	req, err := http.NewRequest(method, c.settings["server"]+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/merge-patch+json")
	if token := c.token(); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	if into == nil {
		return nil
	}
	return json.NewDecoder(resp.Body).Decode(into)
}

func (c client) token() string {
	if data, err := os.ReadFile(c.settings["tokenFile"]); err == nil {
		return string(data)
	}
	return c.settings["token"]
}
