package mountns

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheProgramFindsTheMountsAndTheMachineDoesNot(t *testing.T) {
	if err := Available("/var/run/apphost-test"); err != nil {
		t.Skip(err)
	}
	source := t.TempDir()
	file := filepath.Join(source, "file")
	must(t, os.WriteFile(file, []byte("here\n"), 0o600))
	view := View{Stage: t.TempDir(), Mounts: []Mount{
		{Source: source, Target: "/var/run/apphost-test/a"},
		{Source: source, Target: "/apphost-test", ReadOnly: true},
		{Source: file, Target: "/apphost-test/nested/file"},
		{Source: file, Target: "/etc/apphost-test.txt"},
	}}
	cmd := exec.Command("/bin/sh", "-ec", `cat /var/run/apphost-test/a/file /apphost-test/file /apphost-test/nested/file /etc/apphost-test.txt file
		test -s /etc/passwd; (echo >/apphost-test/file) 2>/dev/null || echo read-only
		echo $$ $(id -u); test $(id -u) = 0 || grep -q 'CapEff:.0*$' /proc/self/status`)
	cmd.Dir = source
	view.Apply(cmd)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if want := fmt.Sprintf("%sread-only\n%d %d\n", strings.Repeat("here\n", 5), cmd.Process.Pid, os.Getuid()); string(output) != want {
		t.Errorf("got %q, want %q", output, want)
	}
	for _, path := range []string{"/var/run/apphost-test", "/apphost-test", "/etc/apphost-test.txt", filepath.Join(source, "nested")} {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s was written", path)
		}
	}
}

func TestItNeedsNoRoot(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests have shown it")
	}
	const nobody = 65534
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run=TestTheProgramFinds")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil || strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%v: %s", err, output)
	}
	if err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestHides(t *testing.T) {
	for target, hides := range map[string]bool{
		"/etc": true, "/etc/passwd": true, "/etc/passwd/below": true, "/tmp/apphost-test/certs": true, "/proc/apphost-test": true,
		"/etc/apphost-test/config.yaml": false, "/apphost-test": false, t.TempDir(): false,
	} {
		if got := Hides(target); (got != "") != hides {
			t.Errorf("%s hides %q", target, got)
		}
	}
}
