// The control plane is etcd, kube-apiserver and the controllers that an operator
// relies on, in one process. It keeps its files in the working directory, prints
// one line of JSON once it is ready, and runs until it is killed.
//
// With arguments, it takes the place of one of the programs that envtest starts.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
)

// protocol changes whenever the meaning of a flag or the announcement does, since a prebuilt
// program may come from another release. An older one refuses a flag that has been added.
const protocol = 2

// deletionDelay leaves the processor to the run's first requests and to the operator's start. The garbage collector begins by listing every kind.
const deletionDelay = time.Second

// announcement tells the parent how to connect. Certificates and keys are PEM.
type announcement struct {
	Server string `json:"server"`
	CA     []byte `json:"ca"`
	Cert   []byte `json:"cert"`
	Key    []byte `json:"key"`
}

// settings are what the flags choose.
type settings struct {
	dataDir, encryptionFile               string
	simulateNodes, enforceOwnerReferences bool
	kubernetes                            string

	// These are for envtest.
	controllers bool
	parent      int
}

func main() {
	var s settings
	flag.StringVar(&s.dataDir, "data", "", "a folder for data that must last")
	flag.StringVar(&s.encryptionFile, "encryption", "", "an EncryptionConfiguration for that data")
	flag.BoolVar(&s.simulateNodes, "simulate-nodes", false, "run the workload controllers, and pretend to run their pods")
	flag.BoolVar(&s.enforceOwnerReferences, "enforce-owner-references", false, "check the permissions that owner references imply")
	flag.StringVar(&s.kubernetes, "kubernetes", "", "the minor version to emulate, such as 1.34")
	flag.BoolVar(&s.controllers, "controllers", false, "as kube-apiserver, also collect garbage and delete namespaces")
	flag.IntVar(&s.parent, "parent", 0, "as etcd or kube-apiserver, the ID of the test's process")
	spoken := flag.Int("protocol", 0, "the version of the protocol that the AppHost speaks")
	flag.Parse()
	if *spoken != protocol {
		fmt.Fprintf(os.Stderr, "this program speaks protocol %d, not %d: it is started by the apphost of its own release\n", protocol, *spoken)
		os.Exit(2)
	}
	if flag.NArg() > 0 {
		fail(runForEnvtest(context.Background(), s, flag.Arg(0), flag.Args()[1:]))
	}
	fail(run(context.Background(), s))
}

// fail does not wait for an orderly shutdown, which takes the API server seconds.
func fail(err error) {
	fmt.Fprintln(os.Stderr, "the control plane stopped:", err)
	os.Exit(1)
}

func run(ctx context.Context, s settings) error {
	// The listener is handed over open, so no other process can take its port.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	var prepare errgroup.Group
	var admin announcement
	prepare.Go(func() error { return startEtcd(s.dataDir) })
	prepare.Go(func() (err error) {
		admin, err = writeCredentials(".")
		return err
	})
	if err := prepare.Wait(); err != nil {
		return err
	}
	loopback, err := startAPIServer(ctx, listener, s)
	if err != nil {
		return fmt.Errorf("starting the API server: %w", err)
	}
	if err := waitUntilReady(ctx, loopback); err != nil {
		return err
	}
	if s.simulateNodes {
		if err := startWorkloads(ctx, loopback); err != nil {
			return fmt.Errorf("starting the simulated node: %w", err)
		}
	}
	admin.Server = "https://" + listener.Addr().String()
	if err := json.NewEncoder(os.Stdout).Encode(admin); err != nil {
		return err
	}

	// The controllers catch up on whatever happened before they started.
	if err := startAccounts(ctx, loopback); err != nil {
		return fmt.Errorf("starting the controllers: %w", err)
	}
	go releaseWhenIdle()
	time.Sleep(deletionDelay)
	if err := startDeletion(ctx, loopback); err != nil {
		return fmt.Errorf("starting the garbage collector: %w", err)
	}
	<-ctx.Done()
	return ctx.Err()
}
