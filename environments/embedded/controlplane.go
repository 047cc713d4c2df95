package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/prebuilt"
	"github.com/operatorhost/operatorhost/internal/process"
)

// controlPlane is the running child process.
type controlPlane struct {
	process  *process.Process
	dir      *process.TempDir
	data     *dataStore // nil unless it is persistent
	log      lastLines
	stopping atomic.Bool
	admin    announcement
}

// announcement is what _controlplane prints once it is ready.
type announcement struct {
	Server string `json:"server"`
	CA     []byte `json:"ca"`
	Cert   []byte `json:"cert"`
	Key    []byte `json:"key"`
}

// start takes over data, and closes it on failure too.
func start(ctx context.Context, program string, flags []string, data *dataStore) (*controlPlane, error) {
	dir, err := process.NewTempDir("", "cluster")
	if err != nil {
		data.close()
		return nil, fmt.Errorf("creating a folder for its data: %w", err)
	}
	c := &controlPlane{dir: dir, data: data}
	stdout, err := c.launch(program, flags)
	if err != nil {
		data.close()
		_ = dir.Remove()
		return nil, err
	}
	defer stdout.Close()

	announced := make(chan error, 1)
	go func() { announced <- json.NewDecoder(stdout).Decode(&c.admin) }()
	select {
	case err = <-announced:
		if err == nil && c.admin.Server != "" {
			return c, nil
		}
		c.process.Stop(0)
		err = fmt.Errorf("%s did not become ready%s", program, c.cause())
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	_ = c.stop()
	return nil, err
}

func (c *controlPlane) launch(program string, flags []string) (io.ReadCloser, error) {
	dataFlags, err := c.data.flags(c.dir.Path)
	if err != nil {
		return nil, err
	}
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()

	cmd := exec.Command(program, slices.Concat([]string{prebuilt.ProtocolFlag}, flags, dataFlags)...)
	cmd.Dir = c.dir.Path
	// The program lowers GOGC again once it has started.
	cmd.Env = append(os.Environ(), "GOGC=400")
	cmd.Stdout, cmd.Stderr = childStdout, &c.log
	c.dir.ShareWith(cmd)
	if c.process, err = process.Start(cmd); err != nil {
		_ = stdout.Close()
		return nil, err
	}
	return stdout, nil
}

// wait returns when the process has gone, with an error unless it was stopped.
func (c *controlPlane) wait() error {
	_ = c.process.Wait()
	if c.stopping.Load() {
		return nil
	}
	return fmt.Errorf("the control plane ended (%w)%s", c.process.Wait(), c.cause())
}

// stop kills the process, since etcd has logged every write that it acknowledged.
func (c *controlPlane) stop() error {
	c.stopping.Store(true)
	c.process.Stop(0)
	c.data.close()
	return c.dir.Remove()
}

// cause says why the process ended, as the end of a sentence. Call it only once the process has gone.
func (c *controlPlane) cause() string {
	switch {
	case c.log.diskFull() && c.data != nil:
		return fmt.Sprintf(": no space is left for its data in %s or in %s: free some", c.data.dir, filepath.Dir(c.dir.Path))
	case c.log.diskFull():
		return fmt.Sprintf(": no space is left for its data in %s: free some, or set TMPDIR to another folder", filepath.Dir(c.dir.Path))
	case len(c.log.lines) > 0:
		return "; its last words were:\n" + strings.Join(c.log.lines, "\n")
	}
	return ""
}

func (c *controlPlane) kubeconfig(name string) *clientcmdapi.Config {
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: c.admin.Server, CertificateAuthorityData: c.admin.CA}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificateData: c.admin.Cert, ClientKeyData: c.admin.Key}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
	return config
}
