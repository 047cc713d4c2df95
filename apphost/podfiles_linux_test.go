package apphost_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/mountns"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// podOnlyWidget takes no kubeconfig, and reads its namespace and its settings at fixed paths.
func podOnlyWidget(t *testing.T) *widget.Project {
	p := widget.New(t)
	p.Edit("client.go", `".kube", "config"`, `"no-kubeconfig"`)
	p.Write("pod.go", `package main

import ("fmt"; "log"; "os")

func init() {
	for _, name := range []string{accountDir + "namespace", "/etc/widget/settings.txt", accountDir + "extra"} {
		text, err := os.ReadFile(name)
		if err != nil {
			log.Print(err)
			continue
		}
		fmt.Printf("read %s=%s.\n", name, text)
	}
}
`)
	return p
}

func requireMounts(t *testing.T) {
	if err := mountns.Available(accountDir); err != nil {
		t.Skip(err)
	}
}

func TestAnOperatorThatOnlyKnowsItsPodRuns(t *testing.T) {
	requireMounts(t)
	for _, flag := range []string{"--no-dashboard", "--as-service-account", "--debug=127.0.0.1:0"} {
		t.Run(flag[2:7], func(t *testing.T) {
			if flag == "--debug=127.0.0.1:0" {
				testenv.RequireDelve(t)
			}
			_, before := os.Stat("/var/run/secrets")
			h, in := hostFor(t, podOnlyWidget(t), runmode.WithFileText(accountDir+"/extra", "mine"))
			r := h.run(flag)
			_, err := in.Create("a", 1)
			testenv.Must(t, err)
			in.AwaitSeen("a", "first:1")
			testenv.Contains(t, h.log.String(), "/namespace="+in.Namespace+".", "read /etc/widget/settings.txt=", "/extra=mine.",
				fmt.Sprintf("started pid=%d ", h.pid()))
			if _, after := os.Stat("/var/run/secrets"); (before == nil) != (after == nil) {
				t.Error("this machine's /var/run was written")
			}
			r.mustStop()
			h.log.AwaitCount(t, "] stopping", 1)
		})
	}
}

func TestExplainShowsThePodsFiles(t *testing.T) {
	requireMounts(t)
	h, _ := hostFor(t, podOnlyWidget(t))
	testenv.Must(t, h.execute("explain"))
	testenv.Contains(t, h.out.String(), "file "+accountDir+" is <root>", "KUBERNETES_SERVICE_PORT=<port of the API proxy>", "also has it at that path")
}

func TestWithoutThePodsFilesARunNamesTheWayOut(t *testing.T) {
	if _, err := os.Stat(accountDir); err == nil {
		t.Skip("this machine is a pod")
	}
	h, _ := hostFor(t, podOnlyWidget(t))
	if err := h.execute("run", "--no-pod-files", "--", "true"); err == nil {
		t.Error("it ran")
	}
	testenv.Contains(t, h.log.String(), "the pod's files are turned off", "--in-pod")

	h, _ = hostFor(t, widget.New(t), runmode.WithoutPodFiles(), runmode.WithFileText(accountDir+"/namespace", "mine"))
	testenv.Contains(t, fmt.Sprint(h.execute("run", "--", "true")), "runmode.WithFile cannot give it "+accountDir+"/namespace", "turned off")
}

func TestAnImagesFileIsAtItsFixedPathAndReadOnly(t *testing.T) {
	requireMounts(t)
	p := widget.New(t)
	p.Write("assets/page.txt", "kept")
	p.Write("Dockerfile", "FROM golang AS builder\nCOPY . .\nRUN go build -o /manager .\n"+
		"FROM scratch\nCOPY --from=builder /manager /manager\nCOPY assets /widget-assets\nENTRYPOINT [\"/manager\"]\n")
	p.Write("assets.go", `package main

import ("fmt"; "os")

func init() {
	const page = "/widget-assets/page.txt"
	text, _ := os.ReadFile(page)
	fmt.Println("page:", string(text), os.WriteFile(page, nil, 0o600))
}
`)
	h, _ := hostFor(t, p)
	h.run().mustStop()
	testenv.Contains(t, h.log.String(), "page: kept open /widget-assets/page.txt: read-only file system")
	if strings.Contains(h.log.String(), "only its image has") {
		t.Error("the run warns of a file that the process has")
	}
}
