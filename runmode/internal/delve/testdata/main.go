// A program to debug. Its argument says how it behaves.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	switch os.Args[1] {
	case "fail":
		fmt.Println("last words")
		os.Exit(3)
	case "panic":
		panic("on purpose")
	case "stubborn":
		stop = nil
		child := exec.Command("sleep", "600")
		_ = child.Start()
		fmt.Printf("child=%d\n", child.Process.Pid)
	}
	dir, _ := os.Getwd()
	fmt.Printf("pid=%d debugger=%d %q %s %s started\n", os.Getpid(), os.Getppid(), os.Args[2:], os.Getenv("GREETING"), dir)
	for len(stop) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Println("stopping")
}
