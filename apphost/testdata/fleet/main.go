// An operator that reconciles nothing. It logs as controller-runtime does, and guards its metrics.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
)

func main() {
	metrics := flag.String("metrics-bind-address", ":8080", "where metrics are refused")
	flag.Parse()
	for _, kind := range []string{"Kind0", "Kind1"} {
		fmt.Printf("t\tERROR\tReconciler error\t"+
			`{"controllerGroup":"example.test","controllerKind":%q,"namespace":"example-system","name":"twin","error":"the %s <b>failed</b>"}`+"\n", kind, kind)
	}
	fmt.Println("t\tINFO\tall is well")
	fmt.Print("panic: planted\n\ngoroutine 7 [running]:\nruntime.gopanic()\n\truntime/panic.go:1 +0x1\nmain.planted()\n\t/src/fleet/main.go:42 +0x1\n")
	log.Fatal(http.ListenAndServe(*metrics, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	})))
}
