package process

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object. Windows kills its members when the last handle to it
// closes, as it does when this process dies.
type group struct {
	pid      uint32
	closeJob func()
}

func startInGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return startInJob(cmd)
}

// foregroundJob shares this process's console group, and so has had the console's Ctrl-C already.
type foregroundJob struct{ group }

func (foregroundJob) terminate() {}

func startInForeground(cmd *exec.Cmd) (foregroundJob, error) {
	job, err := startInJob(cmd)
	return foregroundJob{job}, err
}

func startInJob(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, fmt.Errorf("creating a job for %s: %w", cmd.Path, err)
	}
	g := group{closeJob: sync.OnceFunc(func() { _ = windows.CloseHandle(job) })}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.close()
		return group{}, err
	}
	g.pid = uint32(cmd.Process.Pid)
	var assignErr error
	err = cmd.Process.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	if err == nil {
		err = assignErr
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		g.close()
		return group{}, fmt.Errorf("putting %s in a job: %w", cmd.Path, err)
	}
	return g, nil
}

// terminate sends Ctrl-Break, which a Go program receives as os.Interrupt.
func (g group) terminate() { _ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.pid) }

func (g group) kill() { g.close() }

func (g group) close() { g.closeJob() }
