package rollout

import (
	"slices"
	"strings"
	"testing"
)

func TestAnExcerptHoldsTheCause(t *testing.T) {
	const noise = "INFO waiting\n"
	const denied = `{"error":"User \"x\" cannot list resource \"pods\" in API group \"\""}`
	for cause, after := range map[string]string{
		"panic: assignment to entry in nil map":  strings.Repeat("example.com/log.(*Logger).Error(0x1)\n\t/src/error.go:12 +0x1d\n", 400),
		"fatal error: concurrent map writes":     strings.Repeat("goroutine 7 [select]:\nmain.run()\n", 400),
		"flag provided but not defined: -colour": "\nUsage of /manager:\n" + strings.Repeat("  -level string\n    \tone of info, error\n", 60),
		"Error: unknown flag: --colour":          "Usage:\n  manager [flags]\n" + strings.Repeat("      --x   cannot be empty\n", 60),
		`{"level":"fatal","msg":"no licence"}`:   strings.Repeat(noise, 100),
		denied:                                   strings.Repeat("ERROR timed out waiting for the cache\n", 500),
	} {
		lines := strings.Split(strings.Repeat(noise, 50)+cause+"\n"+after+"the end", "\n")
		got := excerpt(lines)
		if !slices.Contains(got, cause) || got[len(got)-1] != "the end" || len(got) > lastLines+6 {
			t.Errorf("for %q the excerpt is:\n%s", cause, strings.Join(got, "\n"))
		}
	}
	short := []string{"panic: no", "main.main()"}
	if got := excerpt(short); !slices.Equal(got, short) {
		t.Errorf("a short log became %q", got)
	}
}
