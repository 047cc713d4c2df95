//go:build unix

package apphost_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestASaveOrAStopEndsTheWaitForAService(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	p.Write("api/main.go", strings.Replace(api, "go http.ListenAndServe", "_ = http.ListenAndServe // ", 1))
	h.WithDir(p.Dir).AddGoApp("api", "api").WithHTTPEndpoint().WithHTTPHealthCheck("/")
	task := h.AddExecutable("hangs", "sleep", "3600")
	h.AddExecutable("later", "true").WaitForCompletion(task)
	r := h.begin()

	// Start-up is still waiting for all three.
	r.awaitState("api", event.Starting, says("connection refused"))
	r.awaitState("later", event.Starting, says(`waiting for "hangs"`))
	p.Write("api/main.go", api)
	r.awaitState("api", event.Ready, restarts(1))
	testenv.Must(t, h.execute("stop", "hangs"))
	r.awaitState("hangs", event.Stopped)

	p.Edit("api/main.go", "go http.ListenAndServe", "_ = http.ListenAndServe // ")
	r.awaitState("api", event.Starting, says("connection refused"), restarts(2))
	testenv.Must(t, h.execute("stop", "api"))
	if got := r.awaitState("api", event.Stopped); got.Crashes != 0 || got.PID != 0 {
		t.Errorf("the status is %+v", got)
	}
}

func TestRestartWithNoNameKeepsTheOrderAndRunsNoTask(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	server := func(name string) string { return "echo " + name + " began; exec sleep 3600" }
	last, first := h.AddExecutable("last", "sh", "-c", server("last")), h.AddExecutable("first", "sh", "-c", server("first"))
	migrate := h.AddExecutable("migrate", "echo", "migrating").WaitFor(first)
	last.WaitForCompletion(migrate)
	h.AddExecutable("once", "true")
	h.AddExecutable("reset-db", "echo", "resetting").WithExplicitStart()
	r := h.run()
	r.awaitState("once", event.Completed)
	before := len(h.events())

	testenv.Must(t, h.execute("restart"))
	var states []string
	for _, e := range h.events()[before:] {
		if e.Type == event.TypeState && (e.Status.State == event.Ready || e.Status.State == event.Building) {
			states = append(states, e.Resource+" "+string(e.Status.State))
		}
	}
	if got := strings.Join(states, ", "); got != "first building, first ready, last building, last ready" {
		t.Errorf("the restart went: %s", got)
	}
	if log := h.log.String(); strings.Count(log, "migrating") != 1 || strings.Contains(log, "resetting") {
		t.Error("a task was run")
	}
}

func TestAnEditedAppHostIsReported(t *testing.T) {
	t.Parallel()
	const source = "package main\n\nimport _ \"github.com/operatorhost/operatorhost/apphost\"\n"
	h, dir := newHost(t), t.TempDir()
	write := func(text string) { testenv.Must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(text), 0o600)) }
	write(source)
	h.WithDir(dir).AddExecutable("idle", "sleep", "3600")
	r := h.run()
	write(source + "// edited\n")
	r.await("the edit to show", func(status event.Status) bool { return status.AppHostEdited })
	testenv.Must(t, h.execute("status"))
	testenv.Contains(t, h.out.String(), "The AppHost has been edited")
	write(source)
	r.await("the edit to be undone", func(status event.Status) bool { return !status.AppHostEdited })
	testenv.Contains(t, h.log.String(), "warning: the AppHost in "+dir)
}

func TestAnOperatorIsAskedForItsFlagsAgainAfterAnEdit(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	p.Edit("deploy/operator.yaml", "readinessProbe:", "#")
	p.Write("bare/main.go", `package main

import ("fmt"; "os"; "time")

func main() {
	if os.Args[len(os.Args)-1] == "--help" {
		fmt.Println("no flags")
		return
	}
	fmt.Println("given", os.Args[1:])
	time.Sleep(time.Hour)
}`)
	h.AddOperator("widget", p.Dir).WithMain("bare").RunWithKubernetes(h.shared())
	r := h.run()
	p.Edit("bare/main.go", "no flags", "  -kubeconfig string")
	r.awaitState("widget", event.Ready, restarts(1))
	if strings.Count(h.log.String(), "given [") != 2 || strings.Count(h.log.String(), "--kubeconfig=") != 1 {
		t.Error("the new flag was not given to the second process alone")
	}
}

func TestASecretThatEqualsANameBreaksNoCommand(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	password := h.AddParameter("password").Secret().WithDefault("postgres")
	h.AddExecutable("postgres", "sh", "-c", "echo password=$PASSWORD; exec sleep 3600").WithEnv("PASSWORD", password.Value())
	h.AddExecutable("db", "true").WithEndpoint(apphost.EndpointSpec{Name: "sql", Scheme: "postgres"}).WithExplicitStart()
	r := h.run()
	testenv.Must(t, h.execute("stop", "postgres"))
	r.awaitState("postgres", event.Stopped, says("apphost restart postgres"))
	testenv.Contains(t, r.awaitState("db", event.Waiting).Endpoints[0].URL, "postgres://127.0.0.1:")
	testenv.Contains(t, h.log.String(), "ok  Starting postgres", "[postgres] password=[redacted]")
}
