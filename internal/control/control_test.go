package control

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/store"
)

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "control")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	_ = os.Setenv("XDG_CACHE_HOME", cache)
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// liveRun makes the folder of a run that has no socket yet.
func liveRun(t *testing.T) (appID string, dir *store.RunDir, client *Client) {
	appID = strings.ToLower(t.Name()[4:12])
	dir, err := store.CreateRunDir(appID)
	must(t, err)
	t.Cleanup(func() { _ = dir.Remove() })
	client, err = Connect(appID)
	must(t, err)
	return appID, dir, client
}

func TestViewsFollowTheJournal(t *testing.T) {
	t.Parallel()
	appID, dir, client := liveRun(t)
	journal := event.NewJournal()
	journal.Secrets.Add("s3cret")
	show := func(state event.State) {
		journal.Add(event.Event{Type: event.TypeState, Resource: "op", Status: &event.Resource{Name: "op", State: state, Message: "why"}})
	}
	show(event.EditFailed)
	journal.Add(event.Event{Type: event.TypeRun, Run: &event.Run{Phase: event.PhaseUp}})
	stop, err := Serve(dir.Path, Run{Journal: journal, Restart: func(context.Context, string) error { return errors.New("no s3cret") }})
	must(t, err)
	defer stop()

	status, err := client.Status(t.Context())
	must(t, err)
	if obstacle, _ := obstacleIn(status, ""); obstacle == nil || obstacle.Error() != "op is edit-failed: why" {
		t.Errorf("the obstacle is %v", obstacle)
	}
	if err := client.Restart(t.Context(), "op"); err == nil || err.Error() != "no [redacted]" {
		t.Errorf("restart gave %v", err)
	}
	if _, err := AwaitReady(t.Context(), func() (*Client, error) { return Connect(appID) }, "other"); err == nil || !strings.Contains(err.Error(), `nothing named "other": it has op`) {
		t.Errorf("the wait gave %v", err)
	}

	var seen []string
	err = client.Events(t.Context(), "op", true, func(e event.Event) error {
		seen = append(seen, string(e.Type))
		switch len(seen) {
		case 1:
			show(event.Ready)
		case 2:
			_, err := AwaitReady(t.Context(), func() (*Client, error) { return Connect(appID) }, "")
			journal.Add(event.Event{Type: event.TypeLog, Resource: "op"})
			journal.Add(event.Event{Type: event.TypeRun, Run: &event.Run{Phase: event.PhaseEnded}})
			return err
		}
		return nil
	})
	if got := strings.Join(seen, " "); err != nil || got != "state state log" {
		t.Errorf("followed %q, %v", got, err)
	}
}

func TestNothingWaitsForEverOnASilentRun(t *testing.T) {
	t.Parallel()
	appID, dir, client := liveRun(t)
	// A suspended process is like this: the kernel takes connections, and nobody answers them.
	must(t, withSocketPath(dir.Path, func(path string) error {
		listener, err := net.Listen("unix", path)
		if err == nil {
			t.Cleanup(func() { _ = listener.Close() })
		}
		return err
	}))
	var calls sync.WaitGroup
	for name, call := range map[string]func(context.Context) error{
		"status":  func(ctx context.Context) error { _, err := client.Status(ctx); return err },
		"logs -f": func(ctx context.Context) error { return client.Logs(ctx, "", true, nil) },
		"events":  func(ctx context.Context) error { return client.Events(ctx, "", false, nil) },
		"restart": func(ctx context.Context) error { return client.Restart(ctx, "") },
		"stop":    client.End,
		"wait": func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			_, err := AwaitReady(ctx, func() (*Client, error) { return Connect(appID) }, "")
			return err
		},
	} {
		calls.Go(func() {
			if err := call(t.Context()); !errors.Is(err, ErrNoAnswer) {
				t.Errorf("%s gave %v", name, err)
			}
		})
	}
	calls.Wait()
}
