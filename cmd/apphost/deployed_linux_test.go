package main

import (
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestOnlyTheAppHostKnowsItsRelease(t *testing.T) {
	dir := t.TempDir()
	if scan([]string{"status"}).needsAppHost(dir) || !scan([]string{"status", "--deployed"}).needsAppHost(dir) {
		t.Error("status needs the AppHost with --deployed, and only then")
	}
}

func TestAReleaseNeedsAClusterThatRunsContainers(t *testing.T) {
	t.Parallel()
	dir := widget.New(t).Dir
	start(t, dir, "rollback", "--cluster=embedded").expect(2, "runs none")
	start(t, dir, "logs", "--deployed", "--cluster=embedded").expect(2, "runs none")
	start(t, dir, "kubeconfig", "--deployed", "--path").expect(2, "redirect the output")
}
