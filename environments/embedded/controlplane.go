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

	"github.com/operatorhost/operatorhost/internal/process"
)

// controlPlane is the running child process.
type controlPlane struct {
	process  *process.Process
	dir      *tempDir
	data     *dataStore // nil unless it is persistent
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

const logName = "control-plane.log"

// start takes over data, and closes it on failure too.
func start(ctx context.Context, program string, flags []string, data *dataStore) (*controlPlane, error) {
	dir, err := newTempDir()
	if err != nil {
		data.close()
		return nil, fmt.Errorf("creating a folder for its data: %w", err)
	}
	c := &controlPlane{dir: dir, data: data}
	stdout, err := c.launch(program, flags)
	if err != nil {
		data.close()
		_ = dir.remove()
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
		err = fmt.Errorf("%s did not become ready%s", program, c.lastLines())
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	_ = c.stop()
	return nil, err
}

func (c *controlPlane) launch(program string, flags []string) (io.ReadCloser, error) {
	dataFlags, err := c.data.flags(c.dir.path)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(c.dir.path, logName))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()

	cmd := exec.Command(program, slices.Concat([]string{"-protocol=2"}, flags, dataFlags)...)
	cmd.Dir = c.dir.path
	// The program lowers GOGC again once it has started.
	cmd.Env = append(os.Environ(), "GOGC=400")
	cmd.Stdout, cmd.Stderr = childStdout, log
	c.dir.shareWith(cmd)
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
	return fmt.Errorf("the control plane ended (%w)%s", c.process.Wait(), c.lastLines())
}

// stop kills the process, since etcd has logged every write that it acknowledged.
func (c *controlPlane) stop() error {
	c.stopping.Store(true)
	c.process.Stop(0)
	c.data.close()
	return c.dir.remove()
}

func (c *controlPlane) lastLines() string {
	log, _ := os.ReadFile(filepath.Join(c.dir.path, logName))
	if len(log) == 0 {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return "; its last words were:\n" + strings.Join(lines[max(0, len(lines)-15):], "\n")
}

func (c *controlPlane) kubeconfig(name string) *clientcmdapi.Config {
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: c.admin.Server, CertificateAuthorityData: c.admin.CA}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificateData: c.admin.Cert, ClientKeyData: c.admin.Key}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
	return config
}
