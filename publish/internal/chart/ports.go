package chart

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// port is one that a pod listens on.
type port struct {
	number int
	// name is the container's for it, if any.
	name      string
	container object
	// role is "webhook", "metrics" or "health", if the manifests show one.
	role     string
	settings []portSetting
	// term reads its value, and is empty for a port that has none.
	term string
}

// movedBy reports whether a setting with the port's number means this port. Beside one that
// plainly does, a bare number may be another program's.
func (p *port) movedBy(s portSetting) bool {
	return s.address != "" || s.listens() || !slices.ContainsFunc(p.settings, portSetting.listens)
}

func (p *port) moved() string { return fmt.Sprintf("ne (%s) %d", p.term, p.number) }

// ports gives a workload's ports values, which move all that points at them.
type ports struct {
	w   *workload
	all []*port
	// files are the ConfigMaps that only this workload reads.
	files []*template
}

// declarePorts moves the pod's side. Other objects follow later, since features in between read their numbers.
func declarePorts(w *workload, siblings []*workload, set *templateSet) *ports {
	ps := &ports{w: w}
	for _, t := range set.owned(w.op, manifest.ConfigMap) {
		reads := func(other *workload) bool {
			return other.t.namespace == t.namespace && other.reads.Has("ConfigMap", t.name)
		}
		if reads(w) && !slices.ContainsFunc(siblings, func(other *workload) bool { return other != w && reads(other) }) {
			ps.files = append(ps.files, t)
		}
	}
	ps.findInPod()
	ps.findInServices(set.templates)
	ps.rewrite(func(s portSetting) string {
		if p := ps.byNumber(s.number); p != nil && !s.calls() {
			p.settings = append(p.settings, s)
		}
		return strconv.Itoa(s.number)
	})
	for _, p := range ps.all {
		ps.declare(p)
	}
	ps.moveInPod()
	return ps
}

// byNumber takes a number as the manifests have it, and returns nil for a port that is not the pod's.
func (ps *ports) byNumber(number any) *port {
	if i := slices.IndexFunc(ps.all, func(p *port) bool { return strconv.Itoa(p.number) == fmt.Sprint(number) }); i >= 0 {
		return ps.all[i]
	}
	return nil
}

// movable is byNumber for the ports that have a value.
func (ps *ports) movable(number any) *port {
	if p := ps.byNumber(number); p != nil && p.term != "" {
		return p
	}
	return nil
}

// note records a port by its number, or finds one by its name. The first of webhook, metrics and health that it is seen as is its role.
func (ps *ports) note(reference any, container object, role string) *port {
	i := slices.IndexFunc(ps.all, func(p *port) bool { return p.name != "" && p.name == reference || p == ps.byNumber(reference) })
	if i < 0 {
		number, _ := strconv.Atoi(fmt.Sprint(reference))
		if number <= 0 {
			return &port{}
		}
		i, ps.all = len(ps.all), append(ps.all, &port{number: number, container: container})
	}
	p := ps.all[i]
	// The three names sort in the order of their precedence.
	p.role = max(p.role, role)
	return p
}

var portRole = regexp.MustCompile(`webhook|metrics|health`)

func roleIn(name string) string { return portRole.FindString(strings.ToLower(name)) }

func (ps *ports) containers() []object {
	return slices.Concat(containersOf(ps.w.pod), mapsAt(ps.w.pod, "initContainers"))
}

// handlers returns those of a container's probes and hooks that call the pod itself.
func handlers(c object) (found []object) {
	for _, holder := range [][]string{{"livenessProbe"}, {"readinessProbe"}, {"startupProbe"}, {"lifecycle", "postStart"}, {"lifecycle", "preStop"}} {
		for _, kind := range []string{"httpGet", "tcpSocket", "grpc"} {
			found = append(found, manifest.Maps(c, append(holder, kind)...)...)
		}
	}
	return slices.DeleteFunc(found, func(h object) bool {
		return !slices.Contains([]string{"", "127.0.0.1", "localhost"}, textAt(h, "host"))
	})
}

func (ps *ports) findInPod() {
	for _, c := range ps.containers() {
		for _, declared := range mapsAt(c, "ports") {
			p := ps.note(declared["containerPort"], c, roleIn(textAt(declared, "name")))
			p.name = cmp.Or(p.name, textAt(declared, "name"))
		}
		for _, handler := range handlers(c) {
			ps.note(handler["port"], c, "health")
		}
		portRewriter(func(s portSetting) string {
			if s.listens() {
				ps.note(s.number, c, roleIn(s.name))
			}
			return strconv.Itoa(s.number)
		}).container(c)
	}
}

func (ps *ports) findInServices(all []*template) {
	called := map[string]bool{}
	for _, t := range all {
		for _, client := range clients(t) {
			for _, service := range manifest.Maps(client, "service") {
				called[fmt.Sprint(service["name"], ":", cmp.Or[any](service["port"], 443))] = true
			}
		}
	}
	for _, t := range all {
		if !t.Is(manifest.Service) || !ps.w.selectedBy(t, "spec", "selector") {
			continue
		}
		for _, served := range manifest.Maps(t.fields, "spec", "ports", "*") {
			role := ""
			if strings.HasSuffix(textAt(served, "name"), "metrics") {
				role = "metrics"
			}
			if called[fmt.Sprint(t.name, ":", served["port"])] {
				role = "webhook"
			}
			ps.note(targetPort(served), ps.w.container, role)
		}
	}
}

func (ps *ports) rewrite(r portRewriter) {
	for _, c := range ps.containers() {
		r.container(c)
	}
	for _, t := range ps.files {
		r.configMap(t)
	}
}

// declare gives a value to a port that a setting can move. An operator's usual ports get one in any case, along with one for the flag.
func (ps *ports) declare(p *port) {
	w := ps.w
	if len(p.settings) == 0 && (p.role == "" || w.op.Resource != nil) {
		return
	}
	name := cmp.Or(p.role, p.name)
	if w.op.Resource != nil {
		name = p.name
	}
	if name == "" {
		name = p.settings[0].name
	}
	w.group(w.at.to("ports"), "The pod's ports. Each moves the program's setting, and the probes, Services and policies that point at it.")
	value := w.freePath(w.at.to("ports"), keyOf(name))
	p.term = "int " + w.declare(value, p.number, aPort, "")
	if len(p.settings) > 0 {
		return
	}
	w.group(w.at.to("portFlags"), "The manifests do not show how the program learns of these ports. To move one, name its --flag here,\n"+
		"or write \"manual\" if you tell the program in another way.")
	flag := w.at.to("portFlags", value[len(value)-1])
	w.declare(flag, "", &schema{Type: []string{"string"}, Pattern: `^(|manual|-.+)$`}, "")
	extend(p.container, "args", yamlgen.Optional{
		If: p.moved(), Value: yamlgen.Block(w.call("portFlag", value.ref(), flag.ref(), strconv.Quote(flag.flag()))),
	})
}

// follow puts a port's value in the place of its number.
func (ps *ports) follow(holder object, key string) {
	if p := ps.movable(holder[key]); p != nil {
		holder[key] = yamlgen.Expr(p.term)
	}
}

const scrapedPort = "prometheus.io/port"

func (ps *ports) moveInPod() {
	ps.rewrite(func(s portSetting) string {
		if p := ps.movable(s.number); p != nil && p.movedBy(s) {
			return yamlgen.Word(p.term)
		}
		return strconv.Itoa(s.number)
	})
	for _, c := range ps.containers() {
		for _, declared := range mapsAt(c, "ports") {
			if declared["hostPort"] == declared["containerPort"] {
				ps.follow(declared, "hostPort")
			}
			ps.follow(declared, "containerPort")
		}
		for _, handler := range handlers(c) {
			ps.follow(handler, "port")
		}
	}
	if annotations := ps.w.values.at(ps.w.at).byKey["podAnnotations"]; annotations != nil {
		if p := ps.movable(annotations.value.(object)[scrapedPort]); p != nil {
			ps.w.t.preamble += "{{- " + ps.w.call("moveScraping", ps.w.at.to("podAnnotations").ref(), strconv.Itoa(p.number), "("+p.term+")") + " }}\n"
		}
	}
}

// moveInOthers makes the Services, policies and monitors that point at the pod follow.
func (ps *ports) moveInOthers(all []*template) {
	for _, t := range all {
		switch kind := t.GetKind(); {
		case t.Is(manifest.Service) && ps.w.selectedBy(t, "spec", "selector"):
			ps.moveService(t)
		case kind == "NetworkPolicy" && t.namespace == ps.w.t.namespace:
			ps.movePolicy(t)
		case kind == "PodMonitor" && ps.w.selectedBy(t, "spec", "selector", "matchLabels"):
			for _, endpoint := range manifest.Maps(t.fields, "spec", "podMetricsEndpoints", "*") {
				ps.follow(endpoint, "targetPort")
				ps.follow(endpoint, "portNumber")
			}
		case kind == "ServiceMonitor" && t.Owners[0] == ps.w.op && ps.w.t.Workload:
			for _, endpoint := range manifest.Maps(t.fields, "spec", "endpoints", "*") {
				ps.follow(endpoint, "targetPort")
			}
		}
	}
}

func (ps *ports) moveService(t *template) {
	for _, served := range manifest.Maps(t.fields, "spec", "ports", "*") {
		if p := ps.movable(served["port"]); p != nil && served["targetPort"] == nil {
			served["targetPort"] = yamlgen.Optional{If: p.moved(), Value: yamlgen.Expr(p.term)}
		}
		ps.follow(served, "targetPort")
	}
	for _, annotations := range manifest.Maps(t.fields, "metadata", "annotations") {
		if p := ps.movable(annotations[scrapedPort]); p != nil {
			annotations[scrapedPort] = yamlgen.Word(p.term)
		}
	}
}

func (ps *ports) movePolicy(t *template) {
	selector := []string{"spec", "podSelector", "matchLabels"}
	for _, rule := range manifest.Maps(t.fields, "spec", "ingress", "*") {
		for _, opened := range mapsAt(rule, "ports") {
			switch p := ps.movable(opened["port"]); {
			case p == nil || opened["endPort"] != nil:
			case ps.w.selectedBy(t, selector...):
				ps.follow(opened, "port")
			case len(labelsAt(t.fields, selector...)) == 0:
				// The policy covers other pods too, which keep the old port.
				extend(rule, "ports", yamlgen.Optional{If: p.moved(), Value: object{
					"port": yamlgen.Expr(p.term), "protocol": cmp.Or(textAt(opened, "protocol"), "TCP"),
				}})
			}
		}
	}
}
