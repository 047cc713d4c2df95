package containers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// child is a container that is removed when it exits.
type child struct {
	daemon *testcontainers.DockerProvider
	id     string
	bridge bridge
	done   chan struct{}
	err    error
}

func (c *child) start(ctx context.Context, output io.Writer) error {
	docker := c.daemon.Client()
	if _, err := docker.ContainerStart(ctx, c.id, client.ContainerStartOptions{}); err != nil {
		return err
	}
	logs, err := docker.ContainerLogs(ctx, c.id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Follow: true})
	if err != nil {
		return err
	}
	go func() {
		defer close(c.done)
		_, _ = stdcopy.StdCopy(output, output, logs)
		_ = logs.Close()
		exit := docker.ContainerWait(ctx, c.id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
		select {
		case c.err = <-exit.Error:
		case result := <-exit.Result:
			if result.StatusCode != 0 {
				c.err = fmt.Errorf("exit status %d", result.StatusCode)
			}
		}
		c.err = errors.Join(c.err, c.release())
	}()
	return nil
}

func (c *child) release() (err error) {
	c.bridge.close()
	if c.id != "" {
		_, err = c.daemon.Client().ContainerRemove(context.Background(), c.id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	}
	return errors.Join(err, c.daemon.Close())
}

func (c *child) PID() int              { return 0 }
func (c *child) Done() <-chan struct{} { return c.done }

func (c *child) Wait() error {
	<-c.done
	return c.err
}

func (c *child) Stop(grace time.Duration) (killed bool) {
	for _, signal := range []string{"TERM", "KILL"} {
		// It may have exited already.
		_, _ = c.daemon.Client().ContainerKill(context.Background(), c.id, client.ContainerKillOptions{Signal: signal})
		select {
		case <-c.done:
			return signal == "KILL"
		case <-time.After(grace):
		}
	}
	return true
}
