package containers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/operatorhost/operatorhost/internal/port"
)

// bridge lets a container reach the loopback ports that it was told of, and no others.
type bridge struct{ listeners map[int]net.Listener }

func (b *bridge) reach(ctx context.Context, daemon *testcontainers.DockerProvider, local int) (string, int, error) {
	if b.listeners[local] == nil {
		found, err := daemon.Client().NetworkInspect(ctx, "bridge", client.NetworkInspectOptions{})
		var gateway netip.Addr
		if err == nil {
			gateway, err = gatewayOf(found.Network.IPAM)
		}
		if err != nil {
			return "", 0, fmt.Errorf("finding this machine's address on Docker's network: %w", err)
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(gateway.String(), "0"))
		if err != nil {
			// The network is inside a virtual machine, whose tool forwards this name to loopback.
			return "host.docker.internal", local, nil
		}
		if b.listeners == nil {
			b.listeners = map[int]net.Listener{}
		}
		b.listeners[local] = listener
		go forward(listener, port.Address(local))
	}
	address := b.listeners[local].Addr().(*net.TCPAddr)
	return address.IP.String(), address.Port, nil
}

func gatewayOf(addresses network.IPAM) (netip.Addr, error) {
	if len(addresses.Config) == 0 {
		return netip.Addr{}, errors.New(`the network "bridge" has no subnet: turn on the daemon's default bridge`)
	}
	config := addresses.Config[0]
	if config.Gateway.IsValid() {
		return config.Gateway, nil
	}
	return config.Subnet.Masked().Addr().Next(), nil
}

func forward(listener net.Listener, to string) {
	for {
		in, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer in.Close()
			out, err := net.Dial("tcp", to)
			if err != nil {
				return
			}
			defer out.Close()
			go func() {
				_, _ = io.Copy(out, in)
				_ = out.(*net.TCPConn).CloseWrite()
			}()
			_, _ = io.Copy(in, out)
		}()
	}
}

func (b *bridge) close() {
	for _, listener := range b.listeners {
		_ = listener.Close()
	}
}
