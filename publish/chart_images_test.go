package publish_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish"
)

const (
	crowdPod   = "Deployment crowd"
	crowdAgent = "DaemonSet node-agent"
	crowdImage = "registry.test/team/crowd:v1"
)

func crowd(t *testing.T) string { return string(must(os.ReadFile("testdata/crowd.yaml"))(t)) }

func crowdChart(t *testing.T, manifests string, options ...publish.Option) (*host, helm.Chart) {
	h := newHost(t)
	h.add("crowd", manifests, offline("prod"), options...)
	return h, h.publish("prod")
}

func TestOneValueMovesEveryImageToAMirror(t *testing.T) {
	_, files := crowdChart(t, crowd(t))
	rendered := render(t, files, values{"global": values{"imageRegistry": "mirror.test/all/", "imagePullSecrets": []any{"login"}}})
	text := fmt.Sprint(rendered)
	mentions(t, text, "helper: mirror.test/all/team/crowd:v1\n", "--agent-image=mirror.test/all/agent:edge",
		"mirror.test/all/library/redis:7", "mirror.test/all/brancz/proxy:v2")
	if strings.Contains(text, "registry.test") || strings.Contains(text, "quay.test") {
		t.Errorf("an image has not moved:\n%s", text)
	}
	const secrets = pod + "imagePullSecrets.*.name"
	equal(t, "the pull secrets", slices.Concat(rendered.at(crowdPod, secrets), rendered.at(crowdAgent, secrets)), []any{"login", "theirs", "login"})

	rendered = render(t, files, values{"global": values{"imageRegistry": "mirror.test", "imageRegistryExcept": []any{"registry.test/"}}})
	equal(t, "with an exception", rendered.at(crowdPod, pod+"containers.*.image"), []any{crowdImage, "mirror.test/brancz/proxy:v2"})
}

func TestAnImageFollowsItsValuesWhereverItIsNamed(t *testing.T) {
	_, files := crowdChart(t, crowd(t))
	mentions(t, string(files["templates/configmap-crowd.yaml"]), "config.yaml: |\n")
	rendered := render(t, files, values{"crowd": values{
		"image": values{"tag": "v9"}, "images": values{"agent": values{"tag": 3, "pullPolicy": "Always"}},
	}})
	equal(t, "the operator's in its pod, its file and its Job", strings.Count(fmt.Sprint(rendered), "registry.test/team/crowd:v9"), 3)
	equal(t, "the agent's in its pod and the flag", strings.Count(fmt.Sprint(rendered), "quay.test/agent:3"), 2)
	equal(t, "the agent's policy", rendered.at(crowdAgent, pod+"containers.*.imagePullPolicy"), []any{"Always"})
}

func TestTheAppHostsImagesReachTheChart(t *testing.T) {
	h, _ := crowdChart(t, crowd(t), publish.WithPrebuiltImage("built.test/crowd:v5"))
	h.Resources = []*model.Resource{{Name: "api", Kind: model.GoApp, Image: "built.test/api:v6"}}
	rendered := render(t, h.publish("prod"), nil)
	equal(t, "uses of the prebuilt image", strings.Count(fmt.Sprint(rendered), "built.test/crowd:v5"), 3)
	equal(t, "the Go app's", rendered.at("Deployment api", pod+"containers.*.image"), []any{"built.test/api:v6"})
}

func TestPublishWarnsOfAnImageThatCannotBePulled(t *testing.T) {
	for image, warned := range map[string]bool{
		"controller:latest": true, "ko://crowd.test/cmd": true, "localhost:5000/crowd:v1": true, "IMAGE": true,
		"team/crowd:v1": false, crowdImage: false,
	} {
		h, _ := crowdChart(t, strings.ReplaceAll(crowd(t), crowdImage, image))
		equal(t, "a warning of "+image, strings.Contains(h.notes.String(), "must set another"), warned)
	}
	h, _ := crowdChart(t, strings.ReplaceAll(crowd(t), "quay.test/agent:edge", "ko://crowd.test/agent"))
	mentions(t, h.notes.String(), `the image "ko://crowd.test/agent" is not a name that a kubelet can pull`)
}
