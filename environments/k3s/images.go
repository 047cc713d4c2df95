package k3s

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/operatorhost/operatorhost/environments/internal/managed"
)

func (n *node) Pull(ctx context.Context) error {
	image := mirrored(n.image, n.docker.Config().Config.HubImageNamePrefix)
	if _, err := n.docker.Client().ImageInspect(ctx, image); err == nil {
		return nil
	}
	step := n.report.Step("Pulling the node image %s", image)
	if err := step.Done(n.docker.PullImage(ctx, image)); err != nil {
		return fmt.Errorf("cannot get the node image %s, so check the name or set APPHOST_K3S_IMAGE to one that you have: %w", image, err)
	}
	return nil
}

// loadImage runs ctr itself: the module wants the image in the daemon, and ignores a failed import.
func (n *node) loadImage(ctx context.Context, archive string) error {
	file, err := os.Open(archive)
	if err == nil {
		defer file.Close()
		err = n.exec(ctx, file, "ctr", "--namespace=k8s.io", "images", "import", "--all-platforms", "-")
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("loading %s into node %s: %w", archive, n.name, err)
	}
	return nil
}

func (n *node) exec(ctx context.Context, input io.Reader, command ...string) error {
	docker := n.docker.Client()
	created, err := docker.ExecCreate(ctx, n.name, client.ExecCreateOptions{Cmd: command, AttachStdin: true, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return err
	}
	stream, err := docker.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	go func() {
		// If the input is cut short, the command says so.
		_, _ = io.Copy(stream.Conn, input)
		_ = stream.CloseWrite()
	}()
	var output bytes.Buffer
	// The exit code is the verdict, even if the stream breaks.
	_, _ = stdcopy.StdCopy(&output, &output, stream.Reader)
	for {
		result, err := docker.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		switch {
		case err != nil:
			return err
		case result.Running:
			time.Sleep(50 * time.Millisecond)
		case result.ExitCode != 0:
			return fmt.Errorf("%s exited with code %d%s", command[0], result.ExitCode, managed.LastLines(output.Bytes()))
		default:
			return nil
		}
	}
}
