package operatorhost_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

// pages returns the text of each Markdown file, by path.
func pages(t *testing.T) map[string]string {
	found := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "samples/*/*.md"} {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			text, err := os.ReadFile(name)
			testenv.Must(t, err)
			found[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return found
}

// given is what a snippet may use without declaring it.
const given = `
var (
	app       *apphost.App
	operator  *apphost.Operator
	dev, prod *environments.Environment
	greetings schema.GroupVersionResource
	wake      func(context.Context) error
	declare   func(*apphost.App)
)
`

var snippetImports = []string{
	"context", "testing", "k8s.io/apimachinery/pkg/runtime/schema",
	module + "apphost", module + "apphost/apphosttest", module + "apphost/containers", module + "publish", module + "runmode",
	module + "environments", module + "environments/aks", module + "environments/embedded", module + "environments/k3s", module + "environments/kind",
}

// program completes a snippet of declarations or of statements. Errors name its place in the page.
func program(page string, line int, snippet string) string {
	code := fmt.Sprintf("\n//line /%s:%d\n%s", page, line, snippet)
	if !strings.HasPrefix(snippet, "func ") && !strings.HasPrefix(snippet, "type ") {
		code = "func _() {" + code + "}\n"
	}
	head := "package snippet\n"
	for _, imported := range snippetImports {
		if regexp.MustCompile(`\b` + path.Base(imported) + `\.[A-Z]`).MatchString(given + code) {
			head += fmt.Sprintf("import %q\n", imported)
		}
	}
	return head + given + code
}

func TestGoSnippetsCompile(t *testing.T) {
	testenv.SkipIfShort(t, "a slow build")
	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	build := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"))
	for page, text := range pages(t) {
		if filepath.Base(page) == "tutorial.md" {
			// Its code is an operator's, which the tutorial's own test compiles.
			continue
		}
		for _, at := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatchIndex(text, -1) {
			name := fmt.Sprint("snippet", len(overlay.Replace))
			file := filepath.Join(dir, name)
			testenv.Must(t, os.WriteFile(file, []byte(program(page, 1+strings.Count(text[:at[2]], "\n"), text[at[2]:at[3]])), 0o600))
			overlay.Replace[filepath.Join(name, "snippet.go")] = file
			build.Args = append(build.Args, "./"+name)
		}
	}
	if len(overlay.Replace) == 0 {
		t.Fatal("no snippets were found")
	}
	data, err := json.Marshal(overlay)
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), data, 0o600))
	if out, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func hasHeading(text, anchor string) bool {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for page, text := range all {
		if filepath.Dir(page) == "docs" && !strings.Contains(all["README.md"], "("+filepath.ToSlash(page)+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasHeading(all[target], anchor) {
				t.Errorf("%s: %s leads nowhere", page, link[0][1:])
			}
		}
	}
}
