package apiproxy

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// through returns what a pod's files would give for a proxy in front of config.
func through(t *testing.T, config *rest.Config, observers ...Observer) *rest.Config {
	looks := func(_ *Request, send Send) (*http.Response, error) { return send() }
	p, err := Start(t.Context(), Input{Config: config, Observers: append(observers, looks)})
	testenv.Must(t, err)
	t.Cleanup(p.Close)
	return &rest.Config{Host: p.URL(), BearerToken: p.Secret, TLSClientConfig: rest.TLSClientConfig{CAData: p.CA}}
}

func whoIs(t *testing.T, config *rest.Config) (string, error) {
	reviews := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews()
	review, err := reviews.Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	return review.Status.UserInfo.Username, err
}

func TestItActsAsTheKubeconfigDoes(t *testing.T) {
	own := testenv.Config(t)
	configs := map[string]*rest.Config{"own": own, "impersonating": rest.CopyConfig(own)}
	configs["impersonating"].Impersonate.UserName = "somebody"
	if runtime.GOOS != "windows" {
		accounts := kubernetes.NewForConfigOrDie(own).CoreV1().ServiceAccounts("default")
		_, err := accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "plugin"}}, metav1.CreateOptions{})
		testenv.Must(t, err)
		token, err := accounts.CreateToken(t.Context(), "plugin", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		testenv.Must(t, err)
		const version = "client.authentication.k8s.io/v1"
		configs["plugin"] = rest.AnonymousClientConfig(own)
		configs["plugin"].ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: version, InteractiveMode: clientcmdapi.NeverExecInteractiveMode, Command: "echo",
			Args: []string{`{"apiVersion":"` + version + `","kind":"ExecCredential","status":{"token":"` + token.Status.Token + `"}}`},
		}
	}
	for name, config := range configs {
		want, err := whoIs(t, config)
		testenv.Must(t, err)
		if got, err := whoIs(t, through(t, config)); got != want {
			t.Errorf("%s: it acts as %q and not %q: %v", name, got, want, err)
		}
	}
	stranger := through(t, own)
	stranger.BearerToken = "wrong"
	if _, err := whoIs(t, stranger); !apierrors.IsUnauthorized(err) {
		t.Errorf("a wrong token gave %v", err)
	}
}

func TestATokenOfTheOperatorsOwnPassesWithNothingOfOurs(t *testing.T) {
	accounts := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().ServiceAccounts("default")
	_, err := accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "tenant"}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	token, err := accounts.CreateToken(t.Context(), "tenant", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	testenv.Must(t, err)
	config := through(t, testenv.Config(t))
	config.BearerToken = token.Status.Token
	if got, err := whoIs(t, config); got != "system:serviceaccount:default:tenant" {
		t.Errorf("it acts as %q: %v", got, err)
	}
}

func TestAnObserverMayLoseAnAnswer(t *testing.T) {
	seen := make(chan string, 1)
	looks := func(req *Request, send Send) (*http.Response, error) {
		resp, err := send()
		seen <- fmt.Sprintln(req.Verb, req.Resource, req.Writes(), bytes.Contains(req.Body, []byte("lost")), err)
		return resp, err
	}
	loses := func(_ *Request, send Send) (*http.Response, error) {
		if resp, err := send(); err == nil {
			_ = resp.Body.Close()
		}
		return nil, errors.New("it was lost")
	}
	lost := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "lost"}}
	create := func(config *rest.Config) error {
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default").Create(t.Context(), lost, metav1.CreateOptions{})
		return err
	}
	testenv.ErrorContains(t, create(through(t, testenv.Config(t), looks, loses)), "it was lost")
	testenv.Contains(t, <-seen, "create configmaps true true it was lost")
	testenv.ErrorContains(t, create(testenv.Config(t)), "already exists")
}

func TestAWatchIsNotHeldBack(t *testing.T) {
	maps := kubernetes.NewForConfigOrDie(through(t, testenv.Config(t))).CoreV1().ConfigMaps("default")
	watch, err := maps.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=watched", TimeoutSeconds: new(int64(60))})
	testenv.Must(t, err)
	defer watch.Stop()
	_, err = maps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "watched"}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	if e := <-watch.ResultChan(); e.Type != "ADDED" {
		t.Errorf("got %v", e)
	}
}

func TestAnUpgradeCarriesTheUsersCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		conn, stream, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		line, _ := stream.ReadString('\n')
		_, _ = io.WriteString(conn, req.Header.Get("Authorization")+" "+line)
	}))
	defer server.Close()
	config := through(t, &rest.Config{Host: server.URL, BearerToken: "users"})
	config.NextProtos = []string{"http/1.1"}
	transport, err := rest.TransportFor(config)
	testenv.Must(t, err)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host, nil)
	testenv.Must(t, err)
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}
	resp, err := transport.RoundTrip(req)
	testenv.Must(t, err)
	defer resp.Body.Close()
	_, err = io.Copy(resp.Body.(io.Writer), strings.NewReader("hello\n"))
	testenv.Must(t, err)
	if got, _ := bufio.NewReader(resp.Body).ReadString('\n'); got != "Bearer users hello\n" {
		t.Errorf("got %q", got)
	}
}
