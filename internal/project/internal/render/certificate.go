package render

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// describeCertificate returns a Certificate and an Issuer that ask for what a Secret holds, or nothing if it holds something else.
// That is the form from which both a run and our chart make certificates of their own.
func describeCertificate(secret *manifest.Object) []*manifest.Object {
	values, _, _ := unstructured.NestedStringMap(secret.Object, "data")
	pem, _ := base64.StdEncoding.DecodeString(values[corev1.TLSCertKey])
	if plain, found, _ := unstructured.NestedStringMap(secret.Object, "stringData"); found && len(values) == 0 {
		values, pem = plain, []byte(plain[corev1.TLSCertKey])
	}
	for key := range values {
		if !slices.Contains([]string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey, "ca.crt"}, key) {
			return nil
		}
	}
	chain, err := cert.ParseCertsPEM(pem)
	if err != nil {
		return nil
	}
	spec := map[string]any{"secretName": secret.GetName(), "issuerRef": map[string]any{"kind": "Issuer", "name": secret.GetName()}}
	var names, addresses []any
	for _, name := range chain[0].DNSNames {
		names = append(names, name)
	}
	for _, address := range chain[0].IPAddresses {
		addresses = append(addresses, address.String())
	}
	if names != nil {
		spec["dnsNames"] = names
	} else {
		spec["commonName"] = chain[0].Subject.CommonName
	}
	if addresses != nil {
		spec["ipAddresses"] = addresses
	}
	if chain[0].IsCA {
		spec["isCA"] = true
	}
	object := func(kind string, spec map[string]any) *manifest.Object {
		o := &manifest.Object{Source: secret.Source, Generated: true}
		o.Object = map[string]any{"apiVersion": manifest.Certificate.Group + "/v1", "kind": kind, "spec": spec}
		o.SetName(secret.GetName())
		o.SetNamespace(secret.GetNamespace())
		return o
	}
	return []*manifest.Object{object("Issuer", map[string]any{"selfSigned": map[string]any{}}), object(manifest.Certificate.Kind, spec)}
}

// askForCA has cert-manager fill in the caBundle that an object has lost, for plain YAML, which cannot generate one.
func askForCA(o *manifest.Object, certificates []*manifest.Object, namespace string) {
	for _, certificate := range certificates {
		names, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
		calls := slices.ContainsFunc(manifest.ServiceReferences(o), func(service map[string]any) bool {
			return slices.Contains(names, fmt.Sprintf("%v.%v.svc", service["name"], service["namespace"]))
		})
		if calls && certificate.Generated {
			reference := cmp.Or(certificate.GetNamespace(), namespace) + "/" + certificate.GetName()
			_ = unstructured.SetNestedField(o.Object, reference, "metadata", "annotations", "cert-manager.io/inject-ca-from")
		}
	}
}
