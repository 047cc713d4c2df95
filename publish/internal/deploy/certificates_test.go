package deploy

import (
	"testing"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestACertificateWithNoSecretNamesTheWayAround(t *testing.T) {
	clients, err := kube.NewClients(testenv.Config(t))
	testenv.Must(t, err)
	const text = "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving, namespace: default}," +
		" spec: {secretName: tls}}"
	objects, err := manifest.Parse([]byte(text), "the chart")
	testenv.Must(t, err)
	testenv.ErrorContains(t, unissued(t.Context(), clients, objects), "serving has not been issued", "certificates=generated")
}
