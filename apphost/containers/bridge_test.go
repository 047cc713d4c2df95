package containers

import (
	"testing"

	"github.com/moby/moby/api/types/network"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestANetworkWithNoSubnetIsAnErrorThatSaysSo(t *testing.T) {
	_, err := gatewayOf(network.IPAM{})
	testenv.ErrorContains(t, err, "has no subnet")
}
