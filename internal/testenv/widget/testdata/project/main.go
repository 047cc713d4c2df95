// A small operator for tests. It uses only the standard library, so that it builds in a moment.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

const (
	group     = "example.test"
	finalizer = group + "/cleanup"
	edition   = "first"
)

// stamp is for -ldflags.
var stamp = "unstamped"

func main() {
	if len(os.Args) > 1 && os.Args[1] == "hold" {
		log.Fatal(http.ListenAndServe(os.Args[2], nil))
	}
	if want := os.Getenv("WIDGET_SUBCOMMAND"); want != "" {
		if len(os.Args) < 2 || os.Args[1] != want {
			log.Fatalf("the subcommand %s is missing", want)
		}
		os.Args = slices.Delete(os.Args, 1, 2)
	}
	health := flag.String("health-probe-bind-address", ":8081", "where probes are answered")
	elect := flag.Bool("leader-elect", false, "take part in leader election")
	config := flag.String("config", "", "a settings file")
	webhookPort := flag.Int("webhook-port", 9443, "where webhooks are answered")
	flag.Parse()
	if *elect {
		log.Fatal("leader election needs a pod")
	}
	if message := os.Getenv("WIDGET_FAIL"); message != "" {
		log.Fatal(message)
	}
	settings, err := os.ReadFile(*config)
	if err != nil {
		log.Fatal(err)
	}
	dir, _ := os.Getwd()
	fmt.Printf("started pid=%d edition=%s stamp=%s namespace=%s greeting=%s settings=%s dir=%s\n",
		os.Getpid(), edition, stamp, os.Getenv("POD_NAMESPACE"), os.Getenv("GREETING"), settings, dir)

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	if address := os.Getenv("WIDGET_STUBBORN_CHILD"); address != "" {
		stop = nil
		if err := exec.Command(os.Args[0], "hold", address).Start(); err != nil {
			log.Fatal(err)
		}
	}
	api := connect()
	if os.Getenv("WIDGET_WEBHOOKS") != "" && os.Getenv("ENABLE_WEBHOOKS") != "false" {
		go serveWebhooks(*webhookPort)
	}
	http.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	go func() { log.Fatal(http.ListenAndServe(*health, nil)) }()
	for {
		select {
		case <-stop:
			fmt.Println("stopping")
			return
		case <-time.After(50 * time.Millisecond):
			reconcile(api)
		}
	}
}

type widget struct {
	Metadata struct {
		Name, Namespace, DeletionTimestamp string
		Finalizers                         []string
	}
	Spec   struct{ Size int }
	Status struct{ Seen string }
}

func reconcile(api client) {
	var list struct{ Items []widget }
	if api.do("GET", "/apis/"+group+"/v1/widgets", "", &list) != nil {
		return
	}
	for _, w := range list.Items {
		path := "/apis/" + group + "/v1/namespaces/" + w.Metadata.Namespace + "/widgets/" + w.Metadata.Name
		seen := fmt.Sprintf("%s:%d", edition, w.Spec.Size)
		switch held := slices.Contains(w.Metadata.Finalizers, finalizer); {
		case w.Metadata.DeletionTimestamp != "":
			if held && api.do("PATCH", path, `{"metadata":{"finalizers":null}}`, nil) == nil {
				fmt.Println("finalized", w.Metadata.Name)
			}
		case !held:
			_ = api.do("PATCH", path, `{"metadata":{"finalizers":["`+finalizer+`"]}}`, nil)
		case w.Status.Seen != seen:
			_ = api.do("PATCH", path+"/status", `{"status":{"seen":"`+seen+`"}}`, nil)
		}
	}
}
