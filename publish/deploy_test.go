package publish_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/tarball"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

var (
	get         = metav1.GetOptions{}
	crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// site is one operator on the shared API server. That has no kubelet and no
// Deployment controller, so the site supplies a node and the Deployment's status.
type site struct {
	*host
	name, namespace string
	op              *model.Operator
	cluster         *environments.Cluster
	kube            kubernetes.Interface
	dynamic         dynamic.Interface

	// absent makes the cluster one that does not exist until a deploy asks for it.
	absent bool
	loaded int
	// stuck makes rollouts fail, as the argument --stuck does for one.
	stuck atomic.Bool
	// interrupt, if set, is called in place of any progress.
	interrupt atomic.Pointer[context.CancelFunc]
}

func newSite(t *testing.T, name string, options ...publish.Option) *site {
	t.Parallel()
	return newSerialSite(t, name, options...)
}

// unhooked is the fixture with no conversion webhook, since no pod is there to serve it.
func unhooked(t *testing.T, name string) string {
	return regexp.MustCompile(`  conversion:\n(    .*\n)+`).ReplaceAllString(widgets(t, name), "")
}

func (s *site) addNode(arch string) {
	nodes := s.kube.CoreV1().Nodes()
	node := must(nodes.Create(s.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"},
		Status:     corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: arch}},
	}, metav1.CreateOptions{}))(s.t)
	s.t.Cleanup(func() { check(s.t, nodes.Delete(context.Background(), node.Name, metav1.DeleteOptions{})) })
}

// newSerialSite is for a test that changes what the others share.
func newSerialSite(t *testing.T, name string, options ...publish.Option) *site {
	config := testenv.Config(t)
	s := &site{
		host: newHost(t), name: name, namespace: name + "-system", cluster: testenv.Cluster(t),
		kube: must(kubernetes.NewForConfig(config))(t), dynamic: must(dynamic.NewForConfig(config))(t),
	}
	s.op = s.add(name, unhooked(t, name), environments.New("test", s), options...)
	s.cluster.LoadImage = func(_ context.Context, archive string) error {
		s.loaded++
		_, err := tarball.ImageFromPath(archive, nil)
		return err
	}
	s.addNode(runtime.GOARCH)
	go wait.UntilWithContext(t.Context(), s.reportStatus, 50*time.Millisecond)
	return s
}

func (s *site) Connect(_ context.Context, req environments.Request) (*environments.Cluster, error) {
	if s.absent && req.Purpose == environments.ForExisting {
		return nil, environments.ErrNoCluster
	}
	s.absent = false
	return s.cluster, nil
}

func (s *site) deployment(ctx context.Context) (*appsv1.Deployment, error) {
	return s.kube.AppsV1().Deployments(s.namespace).Get(ctx, s.name+"-controller", get)
}

func (s *site) reportStatus(ctx context.Context) {
	d, err := s.deployment(ctx)
	if err != nil || d.Status.ObservedGeneration == d.Generation {
		return
	}
	if cancel := s.interrupt.Load(); cancel != nil {
		(*cancel)()
		return
	}
	d.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	if s.stuck.Load() || slices.Contains(d.Spec.Template.Spec.Containers[1].Args, "--stuck") {
		d.Status = appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded", Message: "the rollout is stuck"},
		}}
	}
	d.Status.ObservedGeneration = d.Generation
	// The next round tries again.
	_, _ = s.kube.AppsV1().Deployments(s.namespace).UpdateStatus(ctx, d, metav1.UpdateOptions{})
}

func (h *host) deploy() (*publish.DeployResult, error) { return h.deployWith(publish.DeploySettings{}) }

func (h *host) deployWith(flags publish.DeploySettings) (*publish.DeployResult, error) {
	result, err := publish.Deploy(h.t.Context(), h.Input, flags)
	return result, errors.Join(err, json.NewEncoder(&h.results).Encode(result))
}

func (h *host) destroy() error {
	_, err := h.destroyWith(publish.DestroySettings{})
	return err
}

func (h *host) destroyWith(flags publish.DestroySettings) (*publish.DestroyResult, error) {
	return publish.Destroy(h.t.Context(), h.Input, flags)
}

func (s *site) helm() helm.Client {
	return helm.Client{Cluster: must(kube.NewClients(testenv.Config(s.t)))(s.t), Name: s.name, Namespace: s.namespace}
}

// helmInstall does what the helm program would.
func (s *site) helmInstall(files helm.Chart, overrides values) {
	must(s.kube.CoreV1().Namespaces().Create(s.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}, metav1.CreateOptions{}))(s.t)
	must(s.helm().Apply(s.t.Context(), helm.Change{
		Chart: files, Values: overrides, Timeout: time.Minute, Wait: func(context.Context, []*manifest.Object) error { return nil },
	}))(s.t)
}

func (s *site) crd() (*unstructured.Unstructured, error) {
	return s.dynamic.Resource(crdResource).Get(s.t.Context(), "gadgets."+s.name+".test", get)
}

func (s *site) gadgets() dynamic.ResourceInterface {
	return s.dynamic.Resource(schema.GroupVersionResource{Group: s.name + ".test", Version: "v1", Resource: "gadgets"}).Namespace("default")
}

func (s *site) manager() corev1.Container {
	return must(s.deployment(s.t.Context()))(s.t).Spec.Template.Spec.Containers[1]
}

func withColour(manifests string) string {
	return strings.Replace(manifests, "  size: ", "  colour: {type: string}\n            size: ", 1)
}

func (s *site) hasColour() bool {
	return len(manifest.Maps(must(s.crd())(s.t).Object, "spec", "versions", "*", "schema", "openAPIV3Schema", "properties", "colour")) > 0
}

func (s *site) untouched() {
	s.t.Helper()
	_, err := s.kube.CoreV1().Namespaces().Get(s.t.Context(), s.namespace, get)
	equal(s.t, "no namespace was made", apierrors.IsNotFound(err), true)
	equal(s.t, "images loaded", s.loaded, 0)
}

func gone(_ any, err error) error {
	if err == nil {
		return errors.New("it is still there")
	} else if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func TestDeployUpgradeDestroy(t *testing.T) {
	s, ctx := newSite(t, "cycle"), t.Context()
	first := must(s.deploy())(t)
	installed := must(s.deployment(ctx))(t)
	manager := installed.Spec.Template.Spec.Containers[1]
	equal(t, "image and policy", []string{manager.Image, string(manager.ImagePullPolicy)}, []string{first.Images["cycle"], "Never"})
	equal(t, "available when deploy returned", installed.Status.AvailableReplicas, 1)
	equal(t, "images loaded", s.loaded, 1)
	equal(t, "the namespace's label", must(s.kube.CoreV1().Namespaces().Get(ctx, s.namespace, get))(t).Labels["cycle.test/exempt"], "true")
	equal(t, "the Secret", must(s.kube.CoreV1().Secrets(s.namespace).Get(ctx, "cycle-token", get))(t).Data,
		map[string][]byte{"token": []byte("open-sesame"), "key.bin": []byte("\x00\x01\x02sesame")})

	again := must(s.deploy())(t)
	equal(t, "a deploy with nothing changed", []any{again.Revision, again.Images}, []any{2, first.Images})
	equal(t, "the Deployment's generation", must(s.deployment(ctx))(t).Generation, installed.Generation)

	s.edit(s.op, "main.go", "package main\n\nfunc main() { println(\"two\") }\n")
	s.edit(s.op, "all.yaml", withColour(unhooked(t, "cycle")))
	equal(t, "changed code has a new tag", must(s.deploy())(t).Images["cycle"] != first.Images["cycle"], true)
	gadget := &unstructured.Unstructured{Object: values{
		"apiVersion": "cycle.test/v1", "kind": "Gadget", "colour": "red",
		"metadata": values{"name": "mine", "finalizers": []any{"cycle.test/cleanup"}},
	}}
	testenv.Eventually(t, "the new field to be stored", func() error {
		_, err := s.gadgets().Create(ctx, gadget, metav1.CreateOptions{FieldValidation: "Strict"})
		return err
	})

	declined := errors.New("declined")
	s.notes.Reset()
	s.Confirm = func(context.Context, string) error {
		mentions(t, s.notes.String(), "Deployment cycle-controller", "finalizer cycle.test/cleanup", "default/mine")
		return declined
	}
	equal(t, "destroy asks", errors.Is(s.destroy(), declined), true)
	must(s.deployment(ctx))(t)

	s.Confirm = func(context.Context, string) error { return nil }
	check(t, s.destroy())
	check(t, gone(s.deployment(ctx)))
	check(t, gone(s.kube.RbacV1().ClusterRoles().Get(ctx, "cycle:manager", get)))
	equal(t, "the instance's deletion time", must(s.gadgets().Get(ctx, "mine", get))(t).GetDeletionTimestamp(), nil)
	equal(t, "a second destroy uninstalls", must(s.destroyWith(publish.DestroySettings{}))(t).Uninstalled, false)

	equal(t, "the revision of a deploy that takes the CRD back", must(s.deploy())(t).Revision, 1)
	s.op.Publish[0].SkipCRDs = true
	must(s.deploy())(t)
	equal(t, "the CRD's deletion time once it is skipped", must(s.crd())(t).GetDeletionTimestamp(), nil)
}

func TestFailedInstallIsUndone(t *testing.T) {
	s := newSite(t, "stuck")
	s.stuck.Store(true)
	_, err := s.deploy()
	fails(t, err, "stuck-controller", "the rollout is stuck", "The install was undone")
	check(t, gone(s.kube.RbacV1().ClusterRoles().Get(t.Context(), "stuck:manager", get)))
	check(t, gone(s.crd()))
	equal(t, "the namespace's deletion time", must(s.kube.CoreV1().Namespaces().Get(t.Context(), s.namespace, get))(t).DeletionTimestamp, nil)

	s.stuck.Store(false)
	equal(t, "the revision of the next deploy", must(s.deploy())(t).Revision, 1)

	s.op.Args = []string{"--stuck"}
	s.edit(s.op, "all.yaml", withColour(unhooked(t, "stuck")))
	_, err = s.deploy()
	fails(t, err, "the rollout is stuck", "rolled back to revision 1")
	equal(t, "the failed argument is left", slices.Contains(s.manager().Args, "--stuck"), false)
	equal(t, "the CRD keeps its new field", s.hasColour(), true)
	s.op.Args = nil
	equal(t, "the revision after a rollback", must(s.deploy())(t).Revision, 4)
}

func TestInterruptedInstallIsUndone(t *testing.T) {
	s := newSite(t, "interrupted")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.interrupt.Store(&cancel)
	_, err := publish.Deploy(ctx, s.Input, publish.DeploySettings{})
	fails(t, err, "The install was undone")
	equal(t, "the cause is the interrupt", errors.Is(err, context.Canceled), true)
	check(t, gone(s.deployment(t.Context())))
	equal(t, "the release", must(s.helm().Last(t.Context()))(t), nil)
}

func TestFailedInstallKeepsWhatWasThere(t *testing.T) {
	s := newSite(t, "again")
	must(s.deploy())(t)
	check(t, s.destroy())
	s.stuck.Store(true)
	_, err := s.deploy()
	fails(t, err, "The install was undone")
	equal(t, "the CRD's deletion time", must(s.crd())(t).GetDeletionTimestamp(), nil)
	equal(t, "the namespace's deletion time", must(s.kube.CoreV1().Namespaces().Get(t.Context(), s.namespace, get))(t).DeletionTimestamp, nil)
}

func TestDestroyNeverDeletesACRDOrANamespace(t *testing.T) {
	s := newSite(t, "unkept")
	s.edit(s.op, "all.yaml", unhooked(t, "unkept")+"---\n{apiVersion: v1, kind: Namespace, metadata: {name: unkept-jobs}}\n")
	s.helmInstall(s.publish("test"), values{"crds": values{"keep": false}})
	check(t, s.destroy())
	check(t, gone(s.deployment(t.Context())))
	equal(t, "the namespace's deletion time", must(s.kube.CoreV1().Namespaces().Get(t.Context(), "unkept-jobs", get))(t).DeletionTimestamp, nil)
	equal(t, "the CRD's deletion time", must(s.crd())(t).GetDeletionTimestamp(), nil)
}

func TestAnotherChartsReleaseIsLeftAlone(t *testing.T) {
	for name, chart := range map[string]string{"foreign": "other", "namesake": "namesake"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, name)
			s.helmInstall(helm.Chart{"Chart.yaml": []byte("{apiVersion: v2, version: 1.0.0, name: " + chart + "}")}, nil)
			_, err := s.deploy()
			fails(t, err, "another chart", "Helm.ReleaseName")
			fails(t, s.destroy(), "another chart")
			equal(t, "the revision", must(s.helm().Last(t.Context()))(t).Number, 1)
		})
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	t.Run("a build error", func(t *testing.T) {
		s := newSite(t, "broken")
		s.absent = true
		s.edit(s.op, "main.go", "package main\n\nfunc main() { missing() }\n")
		_, err := s.deploy()
		fails(t, err, `operator "broken"`, "undefined: missing")
		equal(t, "destroy finds no cluster", must(s.destroyWith(publish.DestroySettings{}))(t).NoCluster, true)
		equal(t, "no cluster was made", s.absent, true)
	})
	t.Run("no way to deliver the image", func(t *testing.T) {
		s := newSite(t, "remote")
		s.cluster.LoadImage = nil
		_, err := s.deploy()
		fails(t, err, "--registry", "environments.WithRegistry")
		s.untouched()
	})
	t.Run("a CRD of someone else's", func(t *testing.T) {
		s := newSite(t, "owned")
		theirs := maps.Clone(parse(t, unhooked(t, "owned"))["CustomResourceDefinition gadgets.owned.test"])
		must(s.dynamic.Resource(crdResource).Create(t.Context(), &unstructured.Unstructured{Object: theirs}, metav1.CreateOptions{FieldManager: "their-installer"}))(t)
		_, err := s.deploy()
		fails(t, err, "gadgets.owned.test", "their-installer", "publish.SkipCRDs()")
		s.untouched()
	})
	t.Run("a kind that the cluster lacks", func(t *testing.T) {
		s := newSite(t, "certs")
		s.edit(s.op, "all.yaml", unhooked(t, "certs")+"---\n{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own, namespace: certs-system}}\n")
		_, err := s.deploy()
		fails(t, err, "need cert-manager")
		s.untouched()
	})
	t.Run("bad flags", func(t *testing.T) {
		s := newSite(t, "flags")
		for want, flags := range map[string]publish.DeploySettings{
			"--registry":        {Registry: "https://registry.test"},
			"--image":           {Images: []string{"other=registry.test/op:v1"}},
			"--set takes":       {Set: []string{"flags.replicas"}},
			"absent.yaml":       {ValueFiles: []string{"absent.yaml"}},
			"not fit the chart": {Set: []string{"flags.replicas=many"}},
		} {
			_, err := s.deployWith(flags)
			fails(t, err, want)
		}
		s.untouched()
	})
	t.Run("the embedded cluster", func(t *testing.T) {
		h := newHost(t)
		h.add("widgets", unhooked(t, "widgets"), embedded.AddCluster(testenv.Host{}, "dev"))
		_, err := h.deploy()
		fails(t, err, "no nodes")
	})
}
