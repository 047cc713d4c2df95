package launch

import (
	"net"
	"regexp"
	"strconv"
)

var metricsSetting = regexp.MustCompile(`^metrics(-bind|-listen)?-addr(ess)?$|^web-listen-address$`)

// exposeMetrics asks for plain HTTP, since the port is on loopback, and turns on what a scaffold leaves off.
func exposeMetrics(ss *settings) {
	for _, s := range ss.all {
		switch {
		case s.place != Argument:
		case metricsSetting.MatchString(s.key()) && s.value == "0":
			s.set(":8080", Reason{Metrics, "the dashboard shows its metrics"})
		case s.name == "metrics-secure" && s.isSwitch():
			s.set("false", Reason{Metrics, "the dashboard reads its metrics on loopback, with no token"})
		}
	}
}

func metricsURL(ss *settings, plan *Plan) string {
	for _, s := range ss.all {
		_, port, err := net.SplitHostPort(s.value)
		if err != nil || s.offered || !metricsSetting.MatchString(s.key()) {
			continue
		}
		scheme, secure := "http", ss.find(Argument, "metrics-secure")
		if secure == nil || secure.offered {
			if port == strconv.Itoa(plan.LocalPort(8443)) {
				scheme = "https"
			}
		} else if secure.value != "false" {
			scheme = "https"
		}
		return scheme + "://" + net.JoinHostPort(loopback, port) + "/metrics"
	}
	return ""
}
