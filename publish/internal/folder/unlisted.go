package folder

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// unlisted judges the files of a folder whose marker has no list, by what they hold.
type unlisted struct{ dir string }

var (
	// firstLine starts each of a chart's templates.
	firstLine        = regexp.MustCompile(`^\{\{- include "[^"]*\.defaults" \. -?\}\}`)
	kindLine         = regexp.MustCompile(`(?m)^kind: (\w+)$`)
	nameLine         = regexp.MustCompile(`(?m)^metadata:\n(?:  .*\n)*?  name: "?([^"\n]+)"?$`)
	unsafeInFileName = regexp.MustCompile(`[^a-z0-9.-]+`)
)

func (u unlisted) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(data)
}

// looksGenerated requires both the name that publish gives an object's file and the marks that it leaves in one.
func (u unlisted) looksGenerated(name, text string) bool {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	const versions = "charts/crds/versions/"
	if file, found := strings.CutPrefix(name, versions); found {
		stem, _, _ := strings.Cut(file, ".yaml")
		return strings.Contains(u.read("charts/crds/templates/"+stem+".yaml"), `.Files.Get "versions/`+file+`"`)
	}
	switch dir := path.Dir(name); {
	case !namedAfterObject(name, text):
		return false
	case dir == "templates":
		return firstLine.MatchString(text) || strings.Contains(text, `helm.sh/chart: {{ include "`) && strings.Contains(text, `.stringsExcept" (list `)
	case dir == "charts/crds/templates":
		return strings.Contains(text, `.Files.Get "versions/`+path.Base(name))
	case dir == ".":
		listed := regexp.MustCompile(`(?m)^\s*- ` + regexp.QuoteMeta(name) + `\r?$`)
		return strings.HasPrefix(text, "---\n") && listed.MatchString(u.read("kustomization.yaml"))
	}
	return false
}

func namedAfterObject(file, text string) bool {
	kind, name := kindLine.FindStringSubmatch(text), nameLine.FindStringSubmatch(text)
	if kind == nil || name == nil {
		return false
	}
	stem := strings.ToLower(strings.Replace(kind[1], "CustomResourceDefinition", "crd", 1) + "-" + name[1])
	return path.Base(file) == unsafeInFileName.ReplaceAllString(stem, "-")+".yaml"
}

// isUsers reports whether a file lacks the marks that publish leaves in one of that name.
func (u unlisted) isUsers(name string, found, wanted []byte) bool {
	if path.Dir(name) == "." {
		return strings.HasPrefix(string(wanted), "---\n") && !strings.Contains(u.read("kustomization.yaml"), "- "+name)
	}
	marked := func(text []byte) bool {
		return firstLine.Match(text) || strings.Contains(string(text), "app.kubernetes.io/managed-by: {{ .Release.Service }}")
	}
	return path.Ext(name) == ".yaml" && marked(wanted) && !marked(found)
}

// sort divides the files that are not wanted into those that publish wrote and those that it cannot tell. Hidden ones are the user's.
func (u unlisted) sort(wanted map[string][]byte) (ours, doubtful []string, err error) {
	marked, err := os.Stat(filepath.Join(u.dir, markerName))
	if err != nil {
		return nil, nil, ignoreMissing(err)
	}
	// The marker was written first, and the other files at once. A later one is a copy or has been edited.
	latest := marked.ModTime().Add(2 * time.Second)
	err = fs.WalkDir(os.DirFS(u.dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(file.Name(), ".")
		if hidden && file.IsDir() {
			return fs.SkipDir
		}
		if _, isWanted := wanted[name]; isWanted || hidden || !file.Type().IsRegular() {
			return nil
		}
		info, err := file.Info()
		if err == nil && !info.ModTime().After(latest) && u.looksGenerated(name, u.read(name)) {
			ours = append(ours, name)
		} else {
			doubtful = append(doubtful, name)
		}
		return err
	})
	return ours, doubtful, err
}
