package publish_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/publish"
)

const extraConfigMap = "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra, namespace: widgets-system}\ndata: {a: b}\n"

// outputFolder is a target's folder, and the file that extraConfigMap gives in it.
type outputFolder struct {
	*host
	dir, extra string
}

func inBothFormats(t *testing.T, test func(*testing.T, outputFolder)) {
	for name, env := range map[string]*environments.Environment{"prod": offline("prod"), "widgets": nil} {
		t.Run(name, func(t *testing.T) {
			o := outputFolder{host: newHost(t), extra: "configmap-extra.yaml"}
			o.add("widgets", widgets(t, "widgets"), env)
			o.dir = o.output(name)
			if env != nil {
				o.extra = "templates/" + o.extra
			}
			check(t, o.write())
			test(t, o)
		})
	}
}

func (o outputFolder) publishWith(more string) error {
	o.edit(o.Operators[0], "all.yaml", widgets(o.t, "widgets")+more)
	return o.write()
}

func (o outputFolder) put(name, text string) {
	path := filepath.Join(o.dir, name)
	check(o.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(o.t, os.WriteFile(path, []byte(text), 0o644))
}

func (o outputFolder) text(name string) string {
	data, _ := os.ReadFile(filepath.Join(o.dir, name))
	return string(data)
}

func TestPublishRemovesOnlyItsOwnFiles(t *testing.T) {
	for name, marker := range map[string]string{"listed": "", "with no list": "format: 1\n"} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(t *testing.T, o outputFolder) {
				check(t, o.publishWith(extraConfigMap))
				users := map[string]string{".git/HEAD": "ref", "values-prod.yaml": "a: b", "templates/copy.yaml": o.text(o.extra)}
				for name, text := range users {
					o.put(name, text)
				}
				if marker != "" {
					o.put(".apphost-output", marker)
				}
				check(t, o.publishWith(""))
				equal(t, "the file that left the output", o.text(o.extra), "")
				for name, text := range users {
					equal(t, name, o.text(name), text)
				}
				named := strings.Contains(o.notes.String(), "templates/copy.yaml, values-prod.yaml.")
				equal(t, "doubtful files are named", named, marker != "")
				checked := must(publish.Write(t.Context(), o.Input, publish.WriteSettings{Output: o.output(""), Check: true}))(t)
				equal(t, "stale files", len(checked.Outputs[0].Stale), 0)
			})
		})
	}
}

func TestPublishOverwritesNoFileOfTheUsers(t *testing.T) {
	inBothFormats(t, func(t *testing.T, o outputFolder) {
		o.put(o.extra, "mine")
		listed := o.text(".apphost-output")
		// The last is from a publish that was killed before it wrote the file.
		for _, marker := range []string{listed, "format: 1\n", listed + "pending: 0123456789abcdef " + o.extra + "\n"} {
			o.put(".apphost-output", marker)
			before := readFolder(t, o.dir)
			fails(t, o.publishWith(extraConfigMap), o.extra, "did not write")
			equal(t, "the folder", readFolder(t, o.dir), before)
		}
	})
}

func TestPublishKeepsWhatWasEditedOrLinked(t *testing.T) {
	inBothFormats(t, func(t *testing.T, o outputFolder) {
		check(t, o.publishWith(extraConfigMap))
		o.put(o.extra, "edited")
		check(t, o.publishWith(""))
		equal(t, "the edited file", o.text(o.extra), "edited")
		mentions(t, o.notes.String(), "it has been edited")

		path, outside := filepath.Join(o.dir, o.extra), filepath.Join(t.TempDir(), "outside")
		check(t, os.Rename(path, outside))
		if err := os.Symlink(outside, path); err != nil {
			t.Skip(err)
		}
		fails(t, o.publishWith(extraConfigMap), o.extra, "did not write")
		equal(t, "what the link leads to", o.text(o.extra), "edited")
	})
}

func TestPublishFinishesAfterAnInterruption(t *testing.T) {
	inBothFormats(t, func(t *testing.T, o outputFolder) {
		before := o.text(".apphost-output")
		check(t, o.publishWith(extraConfigMap))
		o.put(".apphost-output", before+strings.ReplaceAll(o.text(".apphost-output"), "file: ", "pending: "))
		check(t, o.publishWith(""))
		equal(t, "the file that the killed publish wrote", o.text(o.extra), "")
		equal(t, "the marker", o.text(".apphost-output"), before)
	})
}

func TestAnArchiveHoldsNoFileOfTheUsers(t *testing.T) {
	o := outputFolder{host: newHost(t)}
	o.add("widgets", widgets(t, "widgets"), offline("prod"))
	o.dir = o.output("prod")
	pack := func() []byte {
		result := must(publish.Write(t.Context(), o.Input, publish.WriteSettings{Output: o.output(""), Package: true}))(t)
		return must(os.ReadFile(result.Outputs[0].Archive))(t)
	}
	before := pack()
	for _, name := range []string{".git/config", "values-prod.yaml", "templates/mine.yaml"} {
		o.put(name, "a: b")
	}
	equal(t, "the archive", pack(), before)
	mentions(t, o.text(".helmignore"), "\n.git/\n")
}
