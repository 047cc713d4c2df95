package launch

import (
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
)

var metricsSetting = regexp.MustCompile(`^metrics(-bind|-listen)?-addr(ess)?$|^web-listen-address$`)

// exposeMetrics asks for plain HTTP, since the port is on loopback, and turns on what a scaffold leaves off.
func (d *deriver) exposeMetrics() {
	for _, name := range slices.Sorted(maps.Keys(d.Help)) {
		s := find(d.args, name)
		if metricsSetting.MatchString((&setting{name: name}).key()) && ((s == nil && d.Help[name].Default == "0") || (s != nil && s.value == "0")) {
			d.setFlag(name, ":8080")
		}
	}
	d.setFlag("metrics-secure", "false")
}

func (d *deriver) metricsURL() string {
	for _, s := range d.settings() {
		_, port, err := net.SplitHostPort(s.value)
		if err != nil || !metricsSetting.MatchString(s.key()) {
			continue
		}
		scheme, secure := "http", find(d.args, "metrics-secure")
		if (secure == nil && port == strconv.Itoa(d.plan.LocalPort(8443))) || (secure != nil && secure.value != "false") {
			scheme = "https"
		}
		return scheme + "://" + net.JoinHostPort(loopback, port) + "/metrics"
	}
	return ""
}
