package dashboard

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"net/http"

	"github.com/operatorhost/operatorhost/internal/store"
)

// The usual ports lie below those that systems hand out for connections.
const firstPort, ports = 20000, 10000

// address is where a dashboard listens, and what it asks for there. Port 0 is any that is free.
type address struct {
	port  int
	token string
}

// addresses returns those to try. The first is the same for each run of an AppHost, so that an open tab goes on working.
func addresses(appID string) []address {
	passing := address{token: rand.Text()}
	key, err := store.UserKey()
	if err != nil {
		return []address{passing}
	}
	sum := sign(key, "dashboard "+appID)
	usual := address{
		port:  firstPort + int(binary.BigEndian.Uint32(sum[28:])%ports),
		token: base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:16]),
	}
	return []address{usual, passing}
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// proofPath is the one route that needs no token. Once a run has ended, any program may
// take its port, so a tab sends the token again only to one that shows that it has it already.
const proofPath = "/proof"

func prove(w http.ResponseWriter, token, challenge string) {
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprintf(w, "%x", sign([]byte(token), challenge))
}
