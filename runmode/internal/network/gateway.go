package network

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/kube"
)

const (
	// answerTimeout bounds the gateway's work on one question.
	answerTimeout = 30 * time.Second
	maxQuestion   = 4096
)

// The first words of the answers. The hook knows them too.
const (
	outside     = "outside"
	inside      = "inside"
	refused     = "refused"
	unreachable = "unreachable"
)

// Input is what a gateway is given.
type Input struct {
	Clients *kube.Clients
	// Namespace is the operator's, in which short names are tried first.
	Namespace string
	// Closed, if set, says why no connection is carried. The cluster's addresses are then refused.
	Closed string
	// Warn is told why a connection could not be carried. It should drop repeats.
	Warn func(string)
	// Dialled may be nil. It is told each name and address in the cluster that the process asks for.
	Dialled func(target string)
}

// Gateway answers the hook in one operator's processes. It listens on loopback, and answers only who has its token.
type Gateway struct {
	in        Input
	names     names
	addresses *addresses
	listener  net.Listener
	token     string
	stop      context.CancelFunc
}

// Start asks nothing of the cluster until a process dials.
func Start(in Input) (*Gateway, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listening for the cluster's network: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	g := &Gateway{
		in: in, listener: listener, token: rand.Text(), stop: stop,
		names: names{client: in.Clients.Typed, namespace: in.Namespace}, addresses: &addresses{client: in.Clients.Typed, namespace: in.Namespace},
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err == nil {
				go g.serve(ctx, conn)
			}
		}
	}()
	return g, nil
}

// Env returns the variables for a process. A nil Gateway has none.
func (g *Gateway) Env(ctx context.Context) []string {
	if g == nil {
		return nil
	}
	env := []string{"APPHOST_NETWORK=" + g.listener.Addr().String() + " " + g.token}
	if os.Getenv("HTTP_PROXY")+os.Getenv("HTTPS_PROXY")+os.Getenv("http_proxy")+os.Getenv("https_proxy") == "" {
		return env
	}
	// The user's proxy would dial the cluster's addresses on the user's network.
	g.addresses.learnRanges(ctx)
	exempt := []string{os.Getenv("NO_PROXY"), os.Getenv("no_proxy"), ".svc", "." + clusterDomain, "." + g.in.Namespace}
	for _, r := range g.addresses.ranges {
		exempt = append(exempt, r.String())
	}
	return append(env, "NO_PROXY="+strings.TrimLeft(strings.Join(exempt, ","), ","))
}

// Close ends every connection. It may be called on nil.
func (g *Gateway) Close() {
	if g != nil {
		g.stop()
		_ = g.listener.Close()
	}
}

func (g *Gateway) serve(life context.Context, conn net.Conn) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(answerTimeout))
	line, _ := bufio.NewReader(io.LimitReader(conn, maxQuestion)).ReadString('\n')
	words := strings.Fields(line)
	if len(words) != 3 || subtle.ConstantTimeCompare([]byte(words[0]), []byte(g.token)) != 1 {
		return
	}
	ctx, cancel := context.WithTimeout(life, answerTimeout)
	defer cancel()
	var answer string
	switch kind, subject := words[1], words[2]; kind {
	case "name":
		answer = g.lookUp(ctx, subject)
	case "dns":
		answer = g.query(ctx, subject)
	default:
		answer = g.dial(ctx, life, kind, subject)
	}
	_, _ = fmt.Fprintln(conn, answer)
}

func (g *Gateway) lookUp(ctx context.Context, host string) string {
	found, err := g.names.lookUp(ctx, host)
	if err != nil {
		g.in.Warn(fmt.Sprintf("the cluster's names cannot be looked up for it: %v", err))
		return unreachable
	}
	if found == nil {
		return outside
	}
	g.remember(found)
	if !found.outside && len(found.addresses) == 0 {
		g.dialled(host)
	}
	answer := inside
	for _, address := range found.addresses {
		answer += " " + address.String()
	}
	if len(found.addresses) == 0 {
		g.explainNoPod(ctx)
	}
	return answer
}

func (g *Gateway) query(ctx context.Context, encoded string) string {
	query, _ := hex.DecodeString(encoded)
	answer, found, err := g.names.answer(ctx, query)
	switch {
	case err != nil:
		return unreachable
	case found == nil:
		return outside
	}
	g.remember(found)
	return inside + " " + hex.EncodeToString(answer)
}

func (g *Gateway) dialled(target string) {
	if g.in.Dialled != nil {
		g.in.Dialled(target)
	}
}

func (g *Gateway) remember(found *record) {
	for _, address := range found.addresses {
		if !found.outside {
			g.addresses.seen.Store(address, true)
		}
	}
}

// explainNoPod says nothing in a cluster with nodes, where a pod may well be on its way.
func (g *Gateway) explainNoPod(ctx context.Context) {
	g.addresses.learnRanges(ctx)
	if !g.addresses.hasNodes {
		g.in.Warn("it calls a Service or a pod, and nothing can answer, since the cluster has no nodes: " +
			"use --cluster kind, or kind.AddCluster in an AppHost")
	}
}

// dial leaves a connection that it opens to last for life.
func (g *Gateway) dial(ctx, life context.Context, protocol, address string) string {
	to, err := netip.ParseAddrPort(address)
	if err != nil || strings.HasSuffix(strings.TrimSuffix(g.in.Clients.Config.Host, "/"), "//"+address) {
		return outside
	}
	found, err := g.addresses.find(ctx, to)
	if protocol == "tcp" && !errors.Is(err, errOutside) && !found.apiServer {
		g.dialled(address)
	}
	switch {
	case errors.Is(err, errOutside):
		return outside
	case protocol != "tcp":
		// Go's resolver connects such a socket only to sort addresses, so this is no news.
		return unreachable
	case g.in.Closed != "":
		g.in.Warn("it calls a Service or a pod, which fails, since " + g.in.Closed)
		return unreachable
	case errors.Is(err, errNoPod):
		g.explainNoPod(ctx)
		return refused
	}
	var port int
	if err == nil {
		port, err = carry(ctx, life, g.in.Clients, found)
	}
	switch {
	case errors.Is(err, kube.ErrRefused):
		return refused
	case err != nil:
		if !isGone(err) {
			g.in.Warn("it calls a Service or a pod, which fails: " + reason(err))
		}
		return unreachable
	}
	return fmt.Sprint(inside, " ", port)
}
