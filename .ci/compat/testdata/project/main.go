// An operator that does nothing until it is stopped.
package main

import (
	"flag"
	"time"
)

func main() {
	flag.Parse()
	time.Sleep(time.Hour)
}
