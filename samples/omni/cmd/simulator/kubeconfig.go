package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatorhost/operatorhost/samples/omni/internal/omni"
)

// kubeconfig issues the token of a new ServiceAccount whose one right is to act as the requested user and groups.
// So the workload cluster's own RBAC decides what the kubeconfig may do.
func (s *simulator) kubeconfig(r *http.Request) (any, error) {
	if _, err := s.get(r); err != nil {
		return nil, err
	}
	var request omni.KubeconfigRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return nil, err
	}
	if request.User == "" || len(request.Groups) == 0 {
		return nil, errors.New("name a user and at least one group")
	}
	if s.workload == "" {
		return nil, errors.New("the simulator has no workload cluster: set WORKLOAD_KUBECONFIG")
	}
	config, err := clientcmd.BuildConfigFromFlags("", s.workload)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	c, err := client.New(config, client.Options{})
	if err := errors.Join(err, rest.LoadTLSFiles(config)); err != nil {
		return nil, err
	}

	ctx, name := r.Context(), metav1.ObjectMeta{Name: fmt.Sprintf("omni-export-%d", time.Now().UnixNano())}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name.Name, Namespace: metav1.NamespaceSystem}}
	actAs := func(resource string, names ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{Verbs: []string{"impersonate"}, APIGroups: []string{""}, Resources: []string{resource}, ResourceNames: names}
	}
	// Kubernetes issues no token for less than ten minutes.
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(max(request.TTL, 10*time.Minute).Seconds()))}}
	if err := errors.Join(
		c.Create(ctx, account),
		c.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{actAs("users", request.User), actAs("groups", request.Groups...)}}),
		c.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: name,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
		}),
		c.SubResource("token").Create(ctx, account, token),
	); err != nil {
		return nil, err
	}
	cluster := r.PathValue("name")
	data, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: cluster,
		Contexts:       map[string]*clientcmdapi.Context{cluster: {Cluster: cluster, AuthInfo: request.User}},
		Clusters:       map[string]*clientcmdapi.Cluster{cluster: {Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{request.User: {Token: token.Status.Token, Impersonate: request.User, ImpersonateGroups: request.Groups}},
	})
	return omni.Kubeconfig{Data: data, Expires: time.Now().Add(request.TTL)}, err
}
