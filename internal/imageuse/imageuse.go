// Package imageuse finds the places where an object names an image.
package imageuse

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Use is a word of an object that may be an image.
type Use struct {
	Image string
	// Container is set if the word is that container's own image.
	Container map[string]any
	// setting is the key, the variable or the flag before the word.
	setting string
	// whole is set if the word is all of a variable's or a flag's value.
	whole bool
}

var (
	word         = regexp.MustCompile("[^\\s\"'`=,;\\[\\]}]+")
	imageSetting = regexp.MustCompile(`(?i)(images?|img)$|^RELATED_IMAGE`)
	// versionTag tells an image from a taint or a quantity, such as example.com/gpu:NoSchedule.
	versionTag = regexp.MustCompile(`^(v\d|\d+\.\d|latest$)`)
)

// Is reports whether the word means the given image. A bare name, such as "manager", does only where the setting speaks of one.
func (u Use) Is(image string) bool {
	if u.Image != image {
		return false
	}
	return u.Container != nil || u.speaksOfImage() || u.versioned() || u.whole && strings.Contains(image, "/")
}

// Certain reports whether the word is an image by its place and its form alone.
func (u Use) Certain() bool {
	if u.Container != nil {
		return u.Image != ""
	}
	if strings.HasPrefix(u.Image, "ko://") {
		return true
	}
	name, err := imagename.Parse(u.Image)
	switch {
	case err != nil:
		return false
	case name.Digest != "":
		return true
	case imageSetting.MatchString(u.setting):
		return u.versioned() || name.Host() != ""
	case u.speaksOfImage():
		return u.versioned() && strings.Contains(name.Repository, "/")
	}
	return name.Host() != "" && versionTag.MatchString(name.Tag)
}

func (u Use) speaksOfImage() bool { return strings.Contains(strings.ToLower(u.setting), "image") }

func (u Use) versioned() bool {
	name := imagename.Split(u.Image)
	return name.Tag != "" || name.Digest != ""
}

// skipped are the fields that describe or select, and that nothing pulls an image by.
var skipped = []string{"metadata", "selector", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"}

// Rewrite puts what replace returns in the place of each use, in a stable order. It leaves CRDs, Secrets and roles alone.
func Rewrite(o *manifest.Object, replace func(Use) string) {
	if !o.Is(manifest.CRD, manifest.Secret) && !o.IsRBAC() {
		rewriter(replace).mapping(o.Object, "")
	}
}

type rewriter func(Use) string

// mapping takes the key that the mapping, or its list, is under.
func (r rewriter) mapping(fields map[string]any, under string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text, isText := fields[key].(string)
		name, _ := fields["name"].(string)
		switch {
		case slices.Contains(skipped, key):
		case isText && key == "image" && (under == "containers" || under == "initContainers"):
			fields[key] = r(Use{Image: text, Container: fields})
		case isText && key == "value" && name != "":
			fields[key] = r.text(text, name, true)
		case isText && key == "reference" && under == "image":
			fields[key] = r.text(text, under, true)
		default:
			fields[key] = r.node(fields[key], key)
		}
	}
}

func (r rewriter) node(node any, key string) any {
	switch node := node.(type) {
	case string:
		return r.text(node, key, false)
	case map[string]any:
		r.mapping(node, key)
	case []any:
		previous := ""
		for i, item := range node {
			text, isText := item.(string)
			if isText && (key == "args" || key == "command") {
				node[i] = r.argument(previous, text)
			} else {
				node[i] = r.node(item, key)
			}
			previous = text
		}
	}
	return node
}

func (r rewriter) argument(previous, argument string) string {
	if flag, value, joined := strings.Cut(argument, "="); joined && strings.HasPrefix(flag, "-") {
		return flag + "=" + r.text(value, flag, true)
	}
	if strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") {
		return r.text(argument, previous, true)
	}
	return r.text(argument, "", false)
}

// text takes each word for the setting of the next, which covers the usual formats of a configuration file.
func (r rewriter) text(text, setting string, isValue bool) string {
	return word.ReplaceAllStringFunc(text, func(found string) string {
		use := Use{Image: found, setting: setting, whole: isValue && found == text}
		if found != ":" {
			setting = strings.TrimSuffix(found, ":")
		}
		return r(use)
	})
}
