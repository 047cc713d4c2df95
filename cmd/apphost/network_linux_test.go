package main

import (
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// lookingUp dials nothing. It asks for a name only where the hook is there to answer.
const lookingUp = `package main

import (
	"fmt"
	"net"
	"os"
)

func init() {
	if os.Getenv("APPHOST_NETWORK") == "" {
		fmt.Println("not hooked")
		return
	}
	addresses, err := net.LookupIP("kubernetes.default.svc")
	fmt.Println("found", addresses, err)
}
`

func TestTheClustersNamesAreKnownUnlessThatIsOff(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("lookup.go", lookingUp)
	start(t, p.Dir, "run", "--context", "SHARED", "--", "true").expect(0, "found [10.96.0.1] <nil>")
	start(t, p.Dir, "run", "--context", "SHARED", "--no-cluster-network", "--", "true").expect(0, "[widget] not hooked")
	start(t, p.Dir, "run", "--cluster-network", "--no-cluster-network").expect(2, "conflict")
	start(t, p.Dir, "explain").expect(0, "the cluster's network:", "through the API server")
	testenv.RequireDelve(t)
	start(t, p.Dir, "run", "--context", "SHARED", "--debug=127.0.0.1:0", "--", "true").expect(0, "found [10.96.0.1] <nil>")
}
