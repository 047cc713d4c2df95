package deployed

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/kube"
)

const (
	recentLines = 1000
	// lookInterval is how often a followed release is searched for new containers.
	lookInterval = time.Second
)

// LogSettings is the command line of logs --deployed.
type LogSettings struct {
	Environment string
	// Name is an operator's, a resource's or a workload's, or empty for all.
	Name   string
	Follow bool
}

// Logs calls show with the recent lines of each container, one at a time. A line's source is POD/CONTAINER.
func Logs(ctx context.Context, in Input, settings LogSettings, show func(control.Line) error) error {
	r, err := Open(ctx, in, settings.Environment)
	if err != nil {
		return err
	}
	defer r.Close(ctx)
	workloads, err := r.workloads(ctx)
	if err == nil {
		workloads, err = named(workloads, settings.Name)
	}
	if err != nil {
		return err
	}
	var showing sync.Mutex
	reader := logReader{client: r.Kube.Typed, workloads: workloads, show: func(line control.Line) error {
		showing.Lock()
		defer showing.Unlock()
		line.Text = in.Progress.Redact(line.Text)
		return show(line)
	}}
	if settings.Follow {
		return reader.follow(ctx, in.Progress.Warnf)
	}
	return reader.recent(ctx)
}

func named(all []workload, name string) ([]workload, error) {
	if name == "" {
		return all, nil
	}
	var names []string
	for _, w := range all {
		if w.name == name || w.Name == name {
			return []workload{w}, nil
		}
		names = append(names, w.name)
	}
	return nil, fmt.Errorf("the release has nothing named %q: choose from %s", name, strings.Join(names, ", "))
}

// container is one start of a container.
type container struct {
	namespace, pod, name string
	id                   string
}

type logReader struct {
	client    kubernetes.Interface
	workloads []workload
	show      func(control.Line) error
}

// started returns the containers that have a log.
func (l logReader) started(ctx context.Context) ([]container, error) {
	var all []container
	for _, w := range l.workloads {
		seen, err := w.Observe(ctx, l.client)
		if kube.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the %s: %w", w.Workload, err)
		}
		for _, pod := range seen.Pods {
			for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				if c.State.Running != nil || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil {
					all = append(all, container{namespace: pod.Namespace, pod: pod.Name, name: c.Name, id: fmt.Sprint(pod.UID, "/", c.RestartCount)})
				}
			}
		}
	}
	return all, nil
}

func (l logReader) recent(ctx context.Context) error {
	containers, err := l.started(ctx)
	if err != nil {
		return err
	}
	if len(containers) == 0 {
		return errors.New(`no container has started: "apphost status --deployed" says why`)
	}
	var errs []error
	for _, c := range containers {
		errs = append(errs, l.read(ctx, c, false))
	}
	return errors.Join(errs...)
}

// follow goes on, through restarts and rollouts, until ctx ends or a line cannot be shown.
func (l logReader) follow(ctx context.Context, warnf func(string, ...any)) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	show := l.show
	l.show = func(line control.Line) error {
		err := show(line)
		if err != nil {
			cancel(err)
		}
		return err
	}
	followed := map[container]bool{}
	for ctx.Err() == nil {
		containers, err := l.started(ctx)
		if err != nil && !kube.Transient(err) {
			cancel(err)
		}
		for _, c := range containers {
			if followed[c] {
				continue
			}
			followed[c] = true
			readers.Go(func() {
				if err := l.read(ctx, c, true); err != nil && ctx.Err() == nil {
					warnf("%v", err)
				}
			})
		}
		select {
		case <-ctx.Done():
		case <-time.After(lookInterval):
		}
	}
	return context.Cause(ctx)
}

func (l logReader) read(ctx context.Context, c container, follow bool) error {
	source := c.pod + "/" + c.name
	options := &corev1.PodLogOptions{Container: c.name, Follow: follow, Timestamps: true, TailLines: new(int64(recentLines))}
	stream, err := l.client.CoreV1().Pods(c.namespace).GetLogs(c.pod, options).Stream(ctx)
	if err != nil {
		return fmt.Errorf("reading the log of %s: %w", source, err)
	}
	defer stream.Close()
	lines := bufio.NewReader(stream)
	for {
		text, err := lines.ReadString('\n')
		if text != "" {
			if err := l.show(parseLine(source, text)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the log of %s: %w", source, err)
		}
	}
}

func parseLine(source, text string) control.Line {
	line := control.Line{Source: source, Text: strings.TrimRight(text, "\r\n")}
	stamp, rest, _ := strings.Cut(line.Text, " ")
	if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		line.Time, line.Text = at, rest
	}
	return line
}
