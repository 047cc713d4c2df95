//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// manyOperators runs as many of its operators as OPERATORS says.
const manyOperators = `package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/runmode"
)

func main() {
	app := apphost.New()
	dev := embedded.AddCluster(app, "dev")
	count, _ := strconv.Atoi(os.Getenv("OPERATORS"))
	for i := range count {
		name := fmt.Sprint("op", i)
		app.AddOperator(name, "../"+name).RunWithKubernetes(dev, runmode.WithSeed("examples"))
	}
	app.Run()
}
`

// scale compares each size with half of it, as well as with a tenth or less: what every run costs would hide a curve at the small end.
func (b *bench) scale() error {
	p, err := b.newProject("operators")
	for i := 0; i < 20 && err == nil; i++ {
		name := fmt.Sprint("op", i)
		err = b.copyQuickstart(p, name, name)
	}
	if err = errors.Join(err, run(b.ctx, p.dir, words("apphost init")), p.write("apphost/main.go", manyOperators)); err != nil {
		return err
	}
	operators := func(count int) side {
		return b.command(p, words(fmt.Sprintf("env OPERATORS=%d apphost run -- true", count)))
	}
	medians, err := b.alternate(operators(20), operators(10), operators(1))
	if err != nil {
		return err
	}
	b.report.pair("`apphost run -- true`, 20 operators", "10 operators", medians[0], medians[1], 2)
	b.report.pair("The same", "1 operator", medians[0], medians[2], 20)

	var sides []side
	for _, count := range []int{200, 100, 10} {
		p, err := b.withCRDs(count)
		if err != nil {
			return err
		}
		sides = append(sides, b.command(p, words("apphost run --manifests crds.yaml -- true")))
	}
	if medians, err = b.alternate(sides...); err != nil {
		return err
	}
	b.report.pair("`apphost run -- true`, 200 CRDs", "100 CRDs", medians[0], medians[1], 2)
	b.report.pair("The same", "10 CRDs", medians[0], medians[2], 20)
	return nil
}

// withCRDs is the quickstart with its own CRD, and copies of that in other groups.
func (b *bench) withCRDs(count int) (*project, error) {
	p, err := b.plain(fmt.Sprint("crds-", count))
	if err != nil {
		return nil, err
	}
	crd, err := os.ReadFile(b.scaffolded.path("config/crd/bases/quickstart.operatorhost.dev_greetings.yaml"))
	if err != nil {
		return nil, err
	}
	all := string(crd)
	for i := 1; i < count; i++ {
		all += strings.ReplaceAll(string(crd), "quickstart.operatorhost.dev", fmt.Sprintf("group%d.operatorhost.dev", i))
	}
	return p, p.write("crds.yaml", all)
}
