package publish_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish"
)

func TestPodValuesOfEveryWorkload(t *testing.T) {
	_, files := crowdChart(t, crowd(t))
	rendered := render(t, files, values{"crowd": values{"hostNetwork": true, "workloads": values{"node-agent": values{
		"hostNetwork": true, "dnsPolicy": "Default", "nodeSelector": values{"gpu": true}, "resources": values{"limits": values{"cpu": "1"}},
		"extraEnv": []any{values{"name": "A", "value": 1}},
	}}}})
	for _, c := range []struct {
		object, path string
		want         any
	}{
		{crowdPod, "hostNetwork", true},
		{crowdPod, "dnsPolicy", "ClusterFirstWithHostNet"},
		{crowdPod, "nodeSelector", nil},
		{crowdAgent, "dnsPolicy", "Default"},
		{crowdAgent, "nodeSelector.gpu", "true"},
		{crowdAgent, "tolerations.*.operator", "Exists"},
		{crowdAgent, "containers.*.resources.limits.cpu", "1"},
		{crowdAgent, "containers.*.env.*.value", "1"},
	} {
		equal(t, c.object+" "+c.path, rendered.at(c.object, pod+c.path), []any{c.want})
	}
}

func TestAPortMovesWithAllThatPointsAtIt(t *testing.T) {
	_, files := crowdChart(t, crowd(t))
	rendered := render(t, files, values{"crowd": values{
		"ports": values{"webhook": 1001, "metrics": 1002, "health": 1003, "https": 1004}, "metrics": values{"service": values{"enabled": true}},
	}})
	for _, c := range []struct{ object, path, want string }{
		{crowdPod, pod + "containers.*.args", "[[--metrics-bind-address=127.0.0.1:1002 --webhook-port 1001 --redis-port=6379 --agent-image=quay.test/agent:edge] " +
			"[--secure-listen-address=0.0.0.0:1004 --upstream=http://127.0.0.1:1002/]]"},
		{crowdPod, pod + "containers.*.ports.*.containerPort", "[1001 1004]"},
		{crowdPod, pod + "containers.*.readinessProbe.httpGet.port", "[1003]"},
		{"Service hook", "spec.ports", "[[map[name:hook port:443 targetPort:1001] map[name:https port:8443 targetPort:1004]]]"},
		{"Service crowd-metrics", "spec.ports.*.port", "[1002]"},
		{"NetworkPolicy crowd", "spec.ingress.*.ports.*.port", "[1001]"},
	} {
		equal(t, c.object+" "+c.path, fmt.Sprint(rendered.at(c.object, c.path)), c.want)
	}
	mentions(t, fmt.Sprint(rendered["ConfigMap crowd"], rendered[crowdPod]), "BindAddress: :1003\n", "queueLength: 8081", "prometheus.io/port:1002")
}

func TestAPortWithNoSettingNeedsAFlag(t *testing.T) {
	files := scaffoldChart(t, scaffold(t))
	own := values{"ports": values{"webhook": 1001}, "networkPolicy": values{"enabled": true}}
	_, err := helm.Render(files, "release", "there", values{"scaffold": own})
	fails(t, err, "set scaffold.portFlags.webhook")
	for flag, want := range map[string]string{"--port": " --port=1001", "--hook-address": " --hook-address=:1001", "manual": ""} {
		own["portFlags"] = values{"webhook": flag}
		rendered := render(t, files, values{"scaffold": own})
		equal(t, "the arguments", fmt.Sprint(rendered.at(scaffoldPod, pod+"containers.*.args")[0]), "[--metrics-bind-address=:8443"+want+"]")
		equal(t, "the chart's policy", rendered.at("NetworkPolicy scaffold-ingress", "spec.ingress.*.ports.*.port"), []any{int64(1001), int64(8443)})
	}
}

func TestAPodCanBePatched(t *testing.T) {
	const text = "{{ fail }} <no value>\n"
	_, files := crowdChart(t, crowd(t))
	rendered := render(t, files, values{"crowd": values{"podPatch": values{
		"runtimeClassName": "safe", "securityContext": values{"runAsUser": 1000660000.0},
		"containers": []any{
			values{"name": "manager", "readinessProbe": values{"$patch": "delete"}, "env": []any{values{"name": "A", "value": text}}},
			values{"name": "proxy", "$patch": "delete"},
			values{"name": "mine", "image": "mine"},
		},
	}}})
	for path, want := range map[string][]any{
		"runtimeClassName": {"safe"}, "securityContext.runAsUser": {int64(1000660000)}, "containers.*.image": {crowdImage, "mine"},
		"containers.*.readinessProbe": {nil, nil}, "containers.*.env.*.value": {"redis:7", nil, text},
	} {
		equal(t, path, rendered.at(crowdPod, pod+path), want)
	}
	_, err := helm.Render(files, "release", "there", values{"crowd": values{"podPatch": values{"spec": values{"a": 1}}}})
	fails(t, err, "it has no spec")
}

func TestObjectsCanBeAddedAndSwitchedOff(t *testing.T) {
	_, files := crowdChart(t, crowd(t))
	equal(t, "by default", render(t, files, nil).ofKind("PrometheusRule"), []string{"PrometheusRule alerts"})
	class := values{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": values{"name": "high"}, "value": int64(7), "description": "{{ . }}"}
	rendered := render(t, files, values{"extraObjects": []any{class}, "crowd": values{"objects": values{"prometheusrule-alerts": values{"enabled": false}}}})
	equal(t, "the added one", rendered["PriorityClass high"], class)
	equal(t, "when off", rendered["PrometheusRule alerts"], nil)
}

func TestAJobIsReplacedWhenItsPodChanges(t *testing.T) {
	_, files := crowdChart(t, crowd(t))
	job := func(own values) string { return render(t, files, values{"crowd": own}).ofKind("Job")[0] }
	names := []string{job(values{}), job(values{"image": values{"tag": "v2"}}), job(values{"workloads": values{"migrate": values{"podPatch": values{"hostPID": true}}}})}
	equal(t, "with the same pod", job(values{"replicas": 2, "labels": values{"a": "b"}}), names[0])
	equal(t, "distinct names", len(slices.Compact(slices.Sorted(slices.Values(names)))), 3)

	h, files := crowdChart(t, strings.Replace(crowd(t), "--redis-port=6379", "--wait-for=job/migrate", 1))
	equal(t, "one that is referred to", render(t, files, nil).ofKind("Job"), []string{"Job migrate"})
	mentions(t, h.notes.String(), "Job migrate keeps its name, since Deployment crowd refers to it")
}

func TestLabelsComeFromAHelper(t *testing.T) {
	manifests := strings.ReplaceAll(crowd(t), "namespace: crowd-system}\nspec", "namespace: crowd-system, labels: {part-of: crowd}}\nspec")
	_, files := crowdChart(t, strings.Replace(manifests, "{part-of: crowd}", "{part-of: crowd, tier: own}", 1))
	if text := string(files["templates/service-hook.yaml"]); strings.Contains(text, "part-of") || strings.Contains(text, "managed-by") {
		t.Errorf("the template spells out shared labels:\n%s", text)
	}
	rendered := render(t, files, values{"crowd": values{"labels": values{"part-of": "user", "tier": "user"}}})
	const labels = "metadata.labels"
	equal(t, "the labels", slices.Concat(rendered.at(crowdPod, labels), rendered.at("Service hook", labels), rendered.at("ConfigMap crowd", labels)),
		[]any{values{"part-of": "crowd", "tier": "own"}, values{"part-of": "crowd", "tier": "user"}, values{"part-of": "user", "tier": "user"}})
}

func TestAMaintainersExtras(t *testing.T) {
	h := newHost(t)
	op := h.add("crowd", crowd(t), offline("prod"), publish.WithChartExtras("extras"))
	fails(t, h.write(), "the chart's extras in", "Name a folder")
	check(t, os.MkdirAll(filepath.Join(op.Source.Dir, "extras", "templates"), 0o755))
	h.edit(op, "extras/README.md", "\ufeff## Support\r\n\r\nAsk us.\r\n")
	h.edit(op, "extras/values.yaml", "---\n# The board's title.\nboard:\n  title: Crowd")
	h.edit(op, "extras/templates/NOTES.txt", "See {{ .Values.board.title }}.")
	h.edit(op, "extras/templates/board.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: board\n"+
		"  labels: {{- include \"crowd.labels\" . | nindent 4 }}\ndata: {title: {{ .Values.board.title }} }\n")
	files := h.publish("prod")
	mentions(t, string(files["README.md"]), "\n## Support\n\nAsk us.\n\n## Values")
	mentions(t, string(files["values.yaml"]), "# The board's title.")
	mentions(t, must(helm.Render(files, "release", "there", nil))(t).Notes, "See Crowd.")
	equal(t, "the template", render(t, files, nil).at("ConfigMap board", "data.title"), []any{"Crowd"})

	h.edit(op, "extras/templates/board.yaml", "{{ if }}")
	h.publish("prod")
	mentions(t, h.notes.String(), "does not install with its default values", "board.yaml")
	h.edit(op, "extras/templates/service-hook.yaml", "")
	fails(t, h.write(), "templates/service-hook.yaml", "rename yours")
	h.edit(op, "extras/values.yaml", "crowd: {replicas: 2}")
	fails(t, h.write(), `already has the key "crowd"`)
}
