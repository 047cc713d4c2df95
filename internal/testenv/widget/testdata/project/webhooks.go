package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
)

type review struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Request    *struct {
		UID               string
		Object            widget
		DesiredAPIVersion string
		Objects           []map[string]any
	} `json:"request,omitempty"`
	Response map[string]any `json:"response"`
}

func answer(decide func(review) map[string]any) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		var r review
		if json.NewDecoder(req.Body).Decode(&r) != nil || r.Request == nil {
			http.Error(w, "not a review", http.StatusBadRequest)
			return
		}
		r.Response = decide(r)
		r.Response["uid"], r.Request = r.Request.UID, nil
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(r)
	}
}

// serveWebhooks defaults and limits spec.size, which v2 calls spec.width.
func serveWebhooks(port int) {
	mux := http.NewServeMux()
	mux.Handle("/mutate", answer(func(r review) map[string]any {
		if r.Request.Object.Spec.Size != 0 {
			return map[string]any{"allowed": true}
		}
		return map[string]any{"allowed": true, "patchType": "JSONPatch", "patch": []byte(`[{"op":"add","path":"/spec","value":{"size":7}}]`)}
	}))
	mux.Handle("/validate", answer(func(r review) map[string]any {
		return map[string]any{"allowed": r.Request.Object.Spec.Size <= 100, "status": map[string]string{"message": "too large"}}
	}))
	mux.Handle("/convert", answer(func(r review) map[string]any {
		from, to := "size", "width"
		if r.Request.DesiredAPIVersion == group+"/v1" {
			from, to = to, from
		}
		for _, o := range r.Request.Objects {
			o["apiVersion"] = r.Request.DesiredAPIVersion
			if spec, ok := o["spec"].(map[string]any); ok && spec[from] != nil {
				o["spec"] = map[string]any{to: spec[from]}
			}
		}
		return map[string]any{"convertedObjects": r.Request.Objects, "result": map[string]string{"status": "Success"}}
	}))
	dir := filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs")
	log.Fatal(http.ListenAndServeTLS(fmt.Sprintf(":%d", port), filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"), mux))
}
