package launch

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const serverWords = `metrics|healthz?|readiness|readyz|liveness|probes?|pprof|profil\w+|webhooks?|admission|diagnostics|bind|listen`

var (
	addressValue = regexp.MustCompile(`^(|0\.0\.0\.0|\[::\]|127\.0\.0\.1|localhost):([1-9]\d{0,4})$`)
	portValue    = regexp.MustCompile(`^[1-9]\d{0,4}$`)

	addressWord = regexp.MustCompile(`(^|-)(addr|address|bind|listen|endpoint)(-|$)`)
	bindWord    = regexp.MustCompile(`(^|-)(bind|listen)(-|$)`)
	// ownServer is the whole name of a server that every operator may have. otherServer starts one that it may as well be a client of.
	ownServer   = regexp.MustCompile(`^(` + serverWords + `)(-(` + serverWords + `|server|check|https?|secure|tls|addr|address|port))*$`)
	otherServer = regexp.MustCompile(`^(` + serverWords + `|https?|web|debug|secure|serving|status)-|^(addr|address)$`)
	// anyServer is a name that says no more than what kind of server it is.
	anyServer = regexp.MustCompile(`^((` + serverWords + `|server|serving|https?|grpc|api|web|ui|admin|debug|status|secure|tls|addr|address|port)(-|$))+$`)
	// foreignWord shows that a setting is about something other than this process.
	foreignWord = regexp.MustCompile(
		`(^|-)(service|svc|target|remote|upstream|proxy|sidecar|agent|exporter|client|adv|advertised?|external|push\w*|collector|otlp|operand|default)-`)

	webhookPortName = regexp.MustCompile(`^webhooks?(-server|-bind|-listen)?-port$`)
	ownHostName     = regexp.MustCompile(`^(webhooks?|metrics)(-server|-bind|-listen)?-host$`)
	probeAddress    = regexp.MustCompile(`health-probe-bind-address$`)
)

// listeners moves the ports on which a process would listen to free ones on loopback.
type listeners struct {
	settings     *settings
	container    *corev1.Container
	webhookPorts []int32
	// prefixes are words that a name may start with and still be the operator's own.
	prefixes []string
	ports    *Ports
	plan     *Plan
}

func newListeners(in Input, ss *settings, plan *Plan) listeners {
	return listeners{
		settings: ss, container: in.Project.Container(), webhookPorts: in.WebhookPorts, ports: in.Ports, plan: plan,
		prefixes: []string{in.Project.Name + "-", "operator-", "controller-", "manager-", "server-"},
	}
}

// listener is a setting that names a port of the process.
type listener struct {
	port      int32
	isAddress bool
	evidence  string
	// weak says that only the container's ports suggest it.
	weak bool
}

// recognize returns nil unless both the value and something else say that the process listens there.
func (l listeners) recognize(s *setting) *listener {
	key, found := s.key(), &listener{}
	for _, prefix := range l.prefixes {
		key = strings.TrimPrefix(key, prefix)
	}
	host, number := "", s.value
	if match := addressValue.FindStringSubmatch(s.value); match != nil {
		host, number, found.isAddress = match[1], match[2], true
	} else if !portValue.MatchString(s.value) || !strings.HasSuffix("-"+key, "-port") {
		return nil
	}
	port, err := strconv.ParseUint(number, 10, 16)
	if err != nil {
		return nil
	}
	found.port = int32(port)
	// A client is given a server on loopback as often as a server is given loopback to listen on.
	couldBeClient := host == "127.0.0.1" || host == "localhost" || !found.isAddress
	switch {
	case foreignWord.MatchString(key) && (!bindWord.MatchString(key) || !l.declares(found.port)):
		return nil
	case ownServer.MatchString(key), found.isAddress && bindWord.MatchString(key),
		otherServer.MatchString(key) && addressWord.MatchString(key) && !couldBeClient:
		found.evidence = "its name says that the process listens there"
	// Help may as well speak of where a database listens.
	case s.flag.Listens && (!couldBeClient || anyServer.MatchString(key) || l.declares(found.port)):
		found.evidence = "--help says that the process listens there"
	case l.declares(found.port) && (!found.isAddress || (addressWord.MatchString(key) && !couldBeClient)):
		found.evidence, found.weak = fmt.Sprintf("the container declares port %d", found.port), true
	default:
		return nil
	}
	return found
}

func (l listeners) declares(port int32) bool {
	return slices.Contains(l.webhookPorts, port) || port == probePort(l.container) ||
		slices.ContainsFunc(l.container.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port })
}

func (l listeners) move() error {
	l.fillIn()
	found, certain := map[*setting]*listener{}, map[int32]bool{}
	for _, s := range l.settings.all {
		if match := l.recognize(s); match != nil {
			found[s] = match
			certain[match.port] = certain[match.port] || !match.weak
		}
	}
	for _, s := range l.settings.all {
		match := found[s]
		switch {
		case match == nil || (match.weak && certain[match.port]):
		case s.pinned:
			l.followPinned(s, match.port)
		default:
			local, err := l.ports.get(match.port)
			if err != nil {
				return err
			}
			l.plan.Ports[match.port] = local
			value := strconv.Itoa(local)
			if match.isAddress {
				value = net.JoinHostPort(loopback, value)
			}
			s.set(value, Reason{Listener, match.evidence})
		}
	}
	return nil
}

// fillIn gives a port to the settings whose default is not known, where no other setting has that job.
func (l listeners) fillIn() {
	for _, s := range l.settings.all {
		switch key := s.key(); {
		case ownHostName.MatchString(key) && s.place != Variable && s.offered,
			ownHostName.MatchString(key) && !s.offered && slices.Contains([]string{"", "0.0.0.0", "::"}, s.value):
			s.set(loopback, Reason{Listener, "its name says that the process listens there"})
		case !s.offered:
		case webhookPortName.MatchString(key) && len(l.webhookPorts) > 0 && (s.place == Argument || !l.settings.passes(webhookPortName)):
			s.value = strconv.Itoa(int(l.webhookPorts[0]))
		case s.place == Field && probeAddress.MatchString(key) && probePort(l.container) != 0:
			s.value = fmt.Sprintf(":%d", probePort(l.container))
		}
	}
}

// followPinned finds the container port that the AppHost has put elsewhere.
func (l listeners) followPinned(s *setting, port int32) {
	if strings.Contains(s.key(), "webhook") && len(l.webhookPorts) > 0 {
		l.plan.Ports[l.webhookPorts[0]] = int(port)
	}
	if declared := probePort(l.container); declared != 0 && healthSetting.MatchString(s.key()) {
		l.plan.Ports[declared] = int(port)
	}
}
