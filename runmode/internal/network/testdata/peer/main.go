// The peer is a server in a pod, and a client that does what each line of its input says.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sort"
	"strings"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) > 1 {
		serve()
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		answer, err := do(words[0], words[1])
		if err != nil {
			answer = "error: " + err.Error()
		}
		fmt.Println(answer)
	}
}

// serve greets with its pod's UID, and then echoes. Its HTTPS server says which name it was called by.
func serve() {
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.TLS.ServerName) }))
	secure.Listener, _ = net.Listen("tcp", ":8443")
	secure.StartTLS()
	listener, _ := net.Listen("tcp", ":7000")
	for {
		conn, _ := listener.Accept()
		go func() {
			defer conn.Close()
			fmt.Fprintln(conn, os.Getenv("UID"))
			io.Copy(conn, conn)
		}()
	}
}

func do(verb, subject string) (string, error) {
	switch verb {
	case "greet":
		conn, greeting, err := greet(subject)
		if err == nil {
			conn.Close()
		}
		return greeting, err
	case "many":
		return many(subject)
	case "https":
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		resp, err := client.Get("https://" + subject)
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		name, err := io.ReadAll(resp.Body)
		return string(name), err
	case "hosts":
		hosts, err := net.LookupHost(subject)
		sort.Strings(hosts)
		return strings.Join(hosts, " "), err
	case "srv":
		_, records, err := net.LookupSRV("echo", "tcp", subject)
		if err != nil {
			return "", err
		}
		return fmt.Sprint(records[0].Target, ":", records[0].Port), nil
	case "udp":
		_, err := net.Dial("udp", subject)
		return "connected", err
	}
	controlled := false
	dialer := net.Dialer{Control: func(string, string, syscall.RawConn) error { controlled = true; return nil }}
	_, err := dialer.DialContext(context.Background(), "tcp", subject)
	return fmt.Sprint("controlled=", controlled, " ", err), nil
}

func greet(address string) (net.Conn, string, error) {
	conn, err := net.DialTimeout("tcp", address, time.Minute)
	if err != nil {
		return nil, "", err
	}
	greeting, err := bufio.NewReader(conn).ReadString('\n')
	return conn, strings.TrimSpace(greeting), err
}

// many has all connections open before it uses any.
func many(address string) (string, error) {
	const count = 200
	conns, errs := make(chan net.Conn, count), make(chan error, count)
	for i := 0; i < count; i++ {
		go func() {
			conn, _, err := greet(address)
			conns <- conn
			errs <- err
		}()
	}
	for i := 0; i < count; i++ {
		if err := <-errs; err != nil {
			return "", err
		}
	}
	for i := 0; i < count; i++ {
		conn := <-conns
		fmt.Fprintln(conn, i)
		if echo, err := bufio.NewReader(conn).ReadString('\n'); echo != fmt.Sprintln(i) {
			return echo, err
		}
		conn.Close()
	}
	return "all echoed", nil
}
