package mountns

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Check makes the mounts in a child that then exits, and returns why it could not.
func (v View) Check() error {
	cmd := &exec.Cmd{}
	v.wrap(cmd, nil)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("a mount namespace cannot be set up on this system (%s)", cmp.Or(string(bytes.TrimSpace(output)), err.Error()))
	}
	return nil
}

// Apply changes cmd, which has not started, so that it and its children have the view.
func (v View) Apply(cmd *exec.Cmd) { v.wrap(cmd, append([]string{cmd.Path}, cmd.Args...)) }

func (v View) wrap(cmd *exec.Cmd, program []string) {
	// Strings and booleans always encode.
	encoded, _ := json.Marshal(v)
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{childName, string(encoded)}, program...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS}
	// In a user namespace, root would lose its rights to other users' files.
	if mayMount() {
		return
	}
	cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	// Any user but root loses the namespace's capabilities at exec, except for ambient ones.
	cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
}

var mayMount = sync.OnceValue(func() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && os.Geteuid() == 0 && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
})
