package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

const (
	token     = "the-tests-token"
	labelled  = "labels: {app.kubernetes.io/managed-by: cpln-operator}"
	protected = "[cpln.io/sync-protection]"
	problem   = "status.operator.validationError"
)

type object = *unstructured.Unstructured

// fixture is a test's view of the cluster and of the platform.
type fixture struct {
	*testing.T
	host    *apphosttest.Host
	kube    client.Client
	api     platform.HTTP
	waitFor func(what string, check func() error)
}

// start runs the sample as its service account, with short cycles, and fails the test if it is denied anything.
func start(t *testing.T, configure func(*apphost.Operator)) fixture {
	app := apphost.New().WithDir(".")
	_, operator := declare(app)
	configure(operator.WithEnv("RECONCILE_INTERVAL_SECONDS", "0.5"))
	host := apphosttest.Start(t, app, "--as-service-account", "--param", "api-token="+token)
	t.Cleanup(func() {
		if strings.Contains(host.Output(), "the service account may not") {
			t.Error("the operator was denied something")
		}
	})
	f := fixture{T: t, host: host, waitFor: host.WaitFor, api: platform.HTTP{
		URL:   host.Endpoint("simulator", "http"),
		Token: func(context.Context, string) (string, error) { return token, nil },
	}}
	f.connect(host.Config("dev"))
	return f
}

func (f *fixture) connect(config *rest.Config) {
	var err error
	f.kube, err = client.New(config, client.Options{Log: zap.New()})
	f.must(err)
}

func (f fixture) run(name string, test func(fixture)) {
	f.Run(name, func(t *testing.T) {
		host := f.host.For(t)
		test(fixture{T: t, host: host, kube: f.kube, api: f.api, waitFor: host.WaitFor})
	})
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) parse(text string) (fields map[string]any) {
	f.Helper()
	f.must(yaml.Unmarshal([]byte(text), &fields))
	return fields
}

// named returns an object in the namespace default.
func named(kind, name string) object {
	o := manifest.Custom(kind)
	if kind == "Secret" || kind == "Namespace" {
		o.SetAPIVersion("v1")
	}
	o.SetNamespace("default")
	o.SetName(name)
	return o
}

// create takes the object's fields in YAML's flow style.
func (f fixture) create(kind, name, fields string) object {
	f.Helper()
	o, base := &unstructured.Unstructured{Object: f.parse("{" + fields + "}")}, named(kind, name)
	o.SetGroupVersionKind(base.GroupVersionKind())
	o.SetName(name)
	if o.GetNamespace() == "" {
		o.SetNamespace(base.GetNamespace())
	}
	f.must(f.kube.Create(f.Context(), o))
	return o
}

func (f fixture) ready(kind, name, fields string) object {
	f.Helper()
	o := f.create(kind, name, fields)
	f.wait(o, "status.phase", "Ready")
	return o
}

func (f fixture) edit(o object, fields string) {
	f.Helper()
	patch, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	f.must(err)
	f.must(f.kube.Patch(f.Context(), o, client.RawPatch(types.MergePatchType, patch)))
}

// put edits the platform, as its console would.
func (f fixture) put(ref platform.Ref, fields string) {
	f.Helper()
	_, err := f.api.Put(f.Context(), ref, f.parse("{"+fields+"}"))
	f.must(err)
}

// holds checks that the field at a dotted path, as printed, has the text in it.
func holds(fields map[string]any, path, text string) error {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, strings.Split(path, ".")...)
	if !strings.Contains(fmt.Sprint(value), text) {
		return fmt.Errorf("%s lacks %q in %v", path, text, fields)
	}
	return nil
}

func (f fixture) wait(o object, path, text string) {
	f.Helper()
	f.waitFor(o.GetKind()+" "+o.GetName(), func() error {
		return errors.Join(f.kube.Get(f.Context(), client.ObjectKeyFromObject(o), o), holds(o.Object, path, text))
	})
}

func (f fixture) waitOnPlatform(ref platform.Ref, path, text string) {
	f.Helper()
	f.waitFor(ref.Path(), func() error {
		resource, err := f.api.Get(f.Context(), ref)
		return errors.Join(err, holds(resource, path, text))
	})
}

func (f fixture) waitGone(o object) {
	f.Helper()
	f.waitFor(o.GetKind()+" "+o.GetName()+" to go", func() error {
		if err := f.kube.Get(f.Context(), client.ObjectKeyFromObject(o), o); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("it has not"), err)
		}
		return nil
	})
}

func (f fixture) delete(o object) {
	f.Helper()
	f.must(f.kube.Delete(f.Context(), o))
	f.waitGone(o)
}

func (f fixture) notOnPlatform(ref platform.Ref) {
	f.Helper()
	if resource, err := f.api.Get(f.Context(), ref); !errors.Is(err, platform.ErrNotFound) {
		f.Fatalf("%s should not exist, got %v, %v", ref.Path(), resource, err)
	}
}

func inOrg(kind, name string) platform.Ref { return platform.Ref{Org: "acme", Kind: kind, Name: name} }

func inShop(kind, name string) platform.Ref {
	return platform.Ref{Org: "acme", GVC: "shop", Kind: kind, Name: name}
}
