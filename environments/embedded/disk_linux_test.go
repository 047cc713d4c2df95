package embedded_test

import (
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestAFullTemporaryFolderIsNamed(t *testing.T) {
	dir := privateTemp(t)
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m"); err != nil {
		t.Skipf("this test needs the right to mount a small file system: %v", err)
	}
	defer func() { testenv.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) }()
	_, err := connect(t.Context(), environments.ForRun)
	testenv.ErrorContains(t, err, "no space is left for its data in "+dir, "TMPDIR")
	testenv.Must(t, empty(dir))
}
