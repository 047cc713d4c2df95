//go:build unix && go1.21

// Package hook is compiled into an operator's local program, and into nothing else. It asks the run's gateway about
// each name and address, and leaves alone all that are not the cluster's. It may import only the standard library.
package hook

import (
	"bufio"
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
	_ "unsafe" // for go:linkname
)

// The net package calls connect after a Dialer's own options, so other traffic keeps those.
//
//go:linkname connect net.connectFunc
var connect func(int, syscall.Sockaddr) error

type lookUpFunc = func(ctx context.Context, network, host string) ([]net.IPAddr, error)

//go:linkname lookUpIP net.testHookLookupIP
var lookUpIP func(ctx context.Context, next lookUpFunc, network, host string) ([]net.IPAddr, error)

var gateway, token string

func init() {
	var found bool
	if gateway, token, found = strings.Cut(os.Getenv("APPHOST_NETWORK"), " "); !found {
		return
	}
	connect, lookUpIP = connectInCluster, lookUpInCluster
	// LookupHost and LookupSRV, which gRPC and etcd's client use, pass by the hook above.
	net.DefaultResolver.Dial = dialNameServer
}

// ask returns the words of the gateway's answer.
func ask(question string) ([]string, error) {
	conn, err := net.Dial("tcp", gateway)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := fmt.Fprintln(conn, token, question); err != nil {
		return nil, err
	}
	answer, err := bufio.NewReader(conn).ReadString('\n')
	return strings.Fields(answer), err
}

func connectInCluster(socket int, address syscall.Sockaddr) error {
	var ip net.IP
	var port int
	switch a := address.(type) {
	case *syscall.SockaddrInet4:
		ip, port = a.Addr[:], a.Port
	case *syscall.SockaddrInet6:
		ip, port = a.Addr[:], a.Port
	}
	if !ip.IsGlobalUnicast() {
		return syscall.Connect(socket, address)
	}
	protocol := "tcp"
	if kind, _ := syscall.GetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_TYPE); kind != syscall.SOCK_STREAM {
		protocol = "udp"
	}
	answer, err := ask(protocol + " " + net.JoinHostPort(ip.String(), strconv.Itoa(port)))
	switch {
	case err != nil || answer[0] == "unreachable":
		return syscall.EHOSTUNREACH
	case answer[0] == "refused":
		return syscall.ECONNREFUSED
	case answer[0] == "outside":
		return syscall.Connect(socket, address)
	}
	port, _ = strconv.Atoi(answer[1])
	if len(ip) == net.IPv4len {
		return syscall.Connect(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
	}
	_ = syscall.SetsockoptInt(socket, syscall.IPPROTO_IPV6, syscall.IPV6_V6ONLY, 0)
	return syscall.Connect(socket, &syscall.SockaddrInet6{Port: port, Addr: [16]byte{10: 0xff, 11: 0xff, 12: 127, 15: 1}})
}

func lookUpInCluster(ctx context.Context, next lookUpFunc, network, host string) ([]net.IPAddr, error) {
	if host == "localhost" || strings.ContainsAny(host, " \n") {
		return next(ctx, network, host)
	}
	answer, err := ask("name " + host)
	switch {
	case err != nil || answer[0] == "unreachable":
		return nil, &net.DNSError{Err: "apphost cannot ask the cluster", Name: host, IsTemporary: true}
	case answer[0] == "outside":
		return next(ctx, network, host)
	case len(answer) == 1:
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	var addresses []net.IPAddr
	for _, word := range answer[1:] {
		addresses = append(addresses, net.IPAddr{IP: net.ParseIP(word)})
	}
	return addresses, nil
}

// nameServer answers a query for one of the cluster's names, and sends any other to the real server.
type nameServer struct {
	*net.UDPConn
	// dialErr is set if the real server cannot be reached. The connection then leads nowhere.
	dialErr error
	answer  []byte
}

func dialNameServer(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if !strings.HasPrefix(network, "udp") {
		return conn, err
	}
	server := &nameServer{dialErr: err}
	if err != nil {
		if conn, err = net.Dial("udp", gateway); err != nil {
			return nil, err
		}
	}
	server.UDPConn = conn.(*net.UDPConn)
	return server, nil
}

func (s *nameServer) Write(query []byte) (int, error) {
	answer, err := ask("dns " + hex.EncodeToString(query))
	switch {
	case err != nil:
		return 0, err
	case len(answer) == 2:
		s.answer, err = hex.DecodeString(answer[1])
		return len(query), err
	case answer[0] != "outside":
		return 0, syscall.EHOSTUNREACH
	case s.dialErr != nil:
		return 0, s.dialErr
	}
	return s.UDPConn.Write(query)
}

func (s *nameServer) Read(buffer []byte) (int, error) {
	if s.answer == nil {
		return s.UDPConn.Read(buffer)
	}
	n := copy(buffer, s.answer)
	s.answer = nil
	return n, nil
}
