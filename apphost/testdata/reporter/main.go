// Reporter writes its arguments and variables to a file, and waits to be stopped.
package main

import (
	"encoding/json"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const reports = "REPORTS"

func main() {
	if slices.Contains(os.Args, "--help") {
		return
	}
	report, _ := json.Marshal(map[string][]string{"args": os.Args[1:], "env": os.Environ()})
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	if err := os.WriteFile(filepath.Join(reports, name), report, 0o600); err != nil {
		log.Fatal(err)
	}
	if name == "api" {
		listener, err := net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT"))
		if err != nil {
			log.Fatal(err)
		}
		defer listener.Close()
	}
	time.Sleep(time.Hour)
}
