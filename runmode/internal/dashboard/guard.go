package dashboard

import (
	"crypto/subtle"
	"net"
	"net/http"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard lets through only requests with the token that no other site has made.
// There is no cookie, since a browser would send it to every other port of localhost.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		// Any port will do, so that a forwarded one works.
		host, _, _ := net.SplitHostPort(r.Host)
		switch origin := r.Header.Get("Origin"); {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host):
			http.Error(w, "The dashboard answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The dashboard does not answer other sites.", http.StatusForbidden)
		case r.URL.Path == proofPath:
			prove(w, token, r.URL.Query().Get("challenge"))
		case subtle.ConstantTimeCompare([]byte(presented(r)), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, `The token is missing or is that of another AppHost. Open the address that "apphost status" prints.`, http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func presented(r *http.Request) string {
	// Modules import each other by relative path, which keeps a folder and loses a query.
	if rest, ok := strings.CutPrefix(r.URL.Path, "/assets/"); ok {
		token, _, _ := strings.Cut(rest, "/")
		return token
	}
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return token
	}
	return r.URL.Query().Get("token")
}
