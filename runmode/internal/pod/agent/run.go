//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// run receives a program and runs it, in place of one that an earlier stream has left.
func run() error {
	input := bufio.NewReaderSize(os.Stdin, 1<<20)
	request, err := receive(input)
	if err != nil {
		return fmt.Errorf("receiving the program: %w", err)
	}
	args, err := containerArgs()
	if err != nil {
		return fmt.Errorf("reading the container's command line: %w", err)
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	p, err := start(args, request.Debug)
	if err != nil {
		return fmt.Errorf("starting the program: %w", err)
	}
	commands, results := make(chan byte), make(chan string)
	go readCommands(input, commands)
	go watch(request.Checks, results)
	supervise(p, commands, signals, results)
	return nil
}

// readCommands takes the end of the stream for a kill, so the program does not outlive its run.
func readCommands(input *bufio.Reader, commands chan<- byte) {
	for {
		command, err := input.ReadByte()
		if err != nil {
			commands <- protocol.Kill
			return
		}
		commands <- command
	}
}

func supervise(p *program, commands <-chan byte, signals <-chan os.Signal, results <-chan string) {
	reports := json.NewEncoder(os.Stderr)
	_ = reports.Encode(protocol.Report{Unready: "it has only just started"})
	silence := time.NewTimer(protocol.Silence)
	for {
		select {
		case command := <-commands:
			silence.Reset(protocol.Silence)
			switch command {
			case protocol.Terminate:
				p.terminate()
			case protocol.Kill:
				p.kill()
			}
		case received := <-signals:
			if received == syscall.SIGTERM {
				p.terminate()
			} else {
				p.kill()
			}
		case <-silence.C:
			p.kill()
		case unready := <-results:
			_ = reports.Encode(protocol.Report{Unready: unready})
		case exit := <-p.exit:
			_ = reports.Encode(protocol.Report{Exit: exit})
			return
		}
	}
}
