package launch

import (
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const loopback = "127.0.0.1"

// Ports gives each container port a free local one, the same at every reload. Its zero value is ready for use.
type Ports struct{ local map[int32]int }

func (p *Ports) get(port int32) (int, error) {
	if local, ok := p.local[port]; ok {
		return local, nil
	}
	local, err := FreePort()
	if err == nil {
		if p.local == nil {
			p.local = map[int32]int{}
		}
		p.local[port] = local
	}
	return local, err
}

var (
	anyInterface    = regexp.MustCompile(`^(|0\.0\.0\.0|\[::\]):([1-9]\d{1,4})$`)
	loopbackAddress = regexp.MustCompile(`^(127\.0\.0\.1|localhost):([1-9]\d{1,4})$`)
	listenSetting   = regexp.MustCompile(`bind|listen|(metrics|health|healthz|probe|pprof|webhook)-addr`)
	portSetting     = regexp.MustCompile(`(metrics|health|healthz|probe|webhook)(-\w+)?-port$`)
	webhookPortFlag = regexp.MustCompile(`^webhook(-server|-bind|-listen)?-port$`)
	webhookHostFlag = regexp.MustCompile(`^webhook(-server|-bind|-listen)?-host$`)
)

// listener returns the port that a setting makes the program listen on, or 0, and whether the setting is a whole address.
func (d *deriver) listener(s *setting) (port int32, isAddress bool) {
	m := anyInterface.FindStringSubmatch(s.value)
	if m == nil && listenSetting.MatchString(s.key()) {
		m = loopbackAddress.FindStringSubmatch(s.value)
	}
	text := s.value
	if m != nil {
		text = m[2]
	}
	number, err := strconv.ParseUint(text, 10, 16)
	port = int32(number)
	if err != nil || m != nil {
		return port, m != nil
	}
	declared := slices.Contains(d.WebhookPorts, port) ||
		slices.ContainsFunc(d.container.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port })
	if portSetting.MatchString(s.key()) || (declared && strings.HasSuffix(s.key(), "port")) {
		return port, false
	}
	return 0, false
}

// moveListeners puts every listener that can be moved on a free loopback port.
func (d *deriver) moveListeners() error {
	for _, name := range slices.Sorted(maps.Keys(d.Help)) {
		s := &setting{name: name, value: d.Help[name].Default}
		port, _ := d.listener(s)
		switch {
		case webhookHostFlag.MatchString(s.key()):
			d.setFlag(name, loopback)
		case find(d.args, name) != nil:
		case webhookPortFlag.MatchString(s.key()) && len(d.WebhookPorts) > 0:
			d.setFlag(name, strconv.Itoa(int(d.WebhookPorts[0])))
		case port != 0:
			d.setFlag(name, s.value)
		}
	}
	for _, s := range d.settings() {
		port, isAddress := d.listener(s)
		if port == 0 {
			continue
		}
		if s.pinned {
			d.followPinned(s, port)
			continue
		}
		local, err := d.Ports.get(port)
		if err != nil {
			return err
		}
		d.plan.Ports[port] = local
		if isAddress {
			s.set(net.JoinHostPort(loopback, strconv.Itoa(local)))
		} else {
			s.set(strconv.Itoa(local))
		}
	}
	return nil
}

// followPinned finds the container port that the AppHost has put elsewhere.
func (d *deriver) followPinned(s *setting, port int32) {
	if strings.Contains(s.key(), "webhook") && len(d.WebhookPorts) > 0 {
		d.plan.Ports[d.WebhookPorts[0]] = int(port)
	}
	if declared := d.probePort(); declared != 0 && healthSetting.MatchString(s.key()) {
		d.plan.Ports[declared] = int(port)
	}
}
