package webhooks

import (
	"net"
	"net/netip"
	"testing"
)

func TestRootlessPodmanIsTheLastResortOfALocalCluster(t *testing.T) {
	servers := []netip.Addr{netip.MustParseAddr("192.0.2.2")}
	for local, want := range map[bool]Route{true: {Host: podmanHost, Listen: "198.51.100.7:0"}, false: at("127.0.0.1")} {
		routes := withRootlessPodman(likelyRoutes(servers, nil, local), net.ParseIP("198.51.100.7"))
		if routes[len(routes)-1] != want {
			t.Errorf("with local=%t, the routes are %v", local, routes)
		}
	}
}
