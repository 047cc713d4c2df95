package main

import (
	"cmp"
	"fmt"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

// etcdURL is a socket in the private working directory, as etcd checks no
// credentials. The path is relative because a socket's stops near 100 bytes.
var etcdURL = url.URL{Scheme: "unix", Host: "etcd.sock"}

// walSegmentSize is 64 MB by default, and two segments are allocated up front.
const walSegmentSize = 8 << 20

// startEtcd returns once etcd listens. Connections wait for it to elect itself.
func startEtcd(dataDir string) error {
	wal.SegmentSizeBytes = walSegmentSize

	config := embed.NewConfig()
	config.Dir = cmp.Or(dataDir, "etcd")
	config.ListenClientUrls = []url.URL{etcdURL}
	config.ListenPeerUrls = nil
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = dataDir == ""
	config.TickMs, config.ElectionMs = 20, 100
	config.LogLevel = "error"
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	go func() { fail(fmt.Errorf("etcd: %w", <-etcd.Err())) }()
	return nil
}
