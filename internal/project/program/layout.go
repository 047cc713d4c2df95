package program

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project/internal/dockerfile"
)

// Layout is what the project's Dockerfile puts around the program. Its zero value is a project with none.
type Layout struct {
	// Dockerfile is relative to the project.
	Dockerfile string `json:"dockerfile,omitempty"`
	// Stage is empty for the last one.
	Stage   string `json:"stage,omitempty"`
	WorkDir string `json:"workDir,omitempty"`
	// Path is where the image starts the program, and Copies are its other places. Use ForArch on both.
	Path   string   `json:"path,omitempty"`
	Copies []string `json:"copies,omitempty"`
	// Args come before a container's arguments, unless it has a command. DefaultArgs are for one that has neither.
	Args        []string        `json:"args,omitempty"`
	DefaultArgs []string        `json:"defaultArgs,omitempty"`
	Env         []corev1.EnvVar `json:"env,omitempty"`
	Files       []File          `json:"files,omitempty"`
	// StartedByArgs says that the image has no entrypoint, and the container's first argument is the program.
	StartedByArgs bool `json:"startedByArgs,omitempty"`
	// UnreadStart is the line that starts the program through a script or a shell, so that what it passes is unknown.
	UnreadStart string `json:"unreadStart,omitempty"`
	// Missing are the files that only a build of the Dockerfile gives. Their From is the line that copies them.
	Missing []File `json:"missing,omitempty"`
	// Installed describes the packages and downloads that the Dockerfile adds.
	Installed []string `json:"installed,omitempty"`

	dir     string
	ignored *patternmatcher.PatternMatcher
}

// File is a file or folder of the project, and its place in the image.
type File struct {
	From string `json:"from"`
	To   string `json:"to"`
}

var legalText = regexp.MustCompile(`(?i)(^|/)(licen[cs]es?|notices?|copying|third[_-]party[^/]*|readme)([./_-]|$)`)

// ForArch fills in the architecture, as Go names it, in one of the program's paths.
func ForArch(name, arch string) string { return strings.ReplaceAll(name, dockerfile.Arch, arch) }

// IsLauncher reports whether a command is a shell or a wrapper, which starts the real program.
func IsLauncher(command string) bool {
	return slices.Contains([]string{"sh", "bash", "ash", "env", "tini", "dumb-init"}, path.Base(command))
}

// Needed returns the files that the program might read.
func (l Layout) Needed() []File {
	return slices.DeleteFunc(slices.Clone(l.Files), func(f File) bool { return legalText.MatchString(f.To) })
}

// Ignores reports whether one of the project's files stays out of the image: .dockerignore names it, it is Git's, or it is a link out of the project.
func (l Layout) Ignores(file string) bool {
	return l.isExcluded(file) || l.leavesProject(file)
}

// leavesProject also holds for a link that leads nowhere, or to an excluded file. A builder copies a link, and never what that leads to.
func (l Layout) leavesProject(file string) bool {
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return true
	}
	dir, _ := filepath.EvalSymlinks(l.dir)
	rel, err := filepath.Rel(dir, target)
	return err != nil || !filepath.IsLocal(rel) || l.isExcluded(filepath.Join(l.dir, rel))
}

func (l Layout) isExcluded(file string) bool {
	rel, err := filepath.Rel(l.dir, file)
	if slices.Contains(strings.Split(filepath.ToSlash(rel), "/"), ".git") {
		return true
	}
	if err != nil || l.ignored == nil {
		return false
	}
	ignored, _ := l.ignored.MatchesOrParentMatches(rel)
	return ignored
}

// ArgsOf returns what a container passes to the program. It reports false when a shell starts that, as the script is not ours to read.
func (l Layout) ArgsOf(c *corev1.Container) ([]string, bool) {
	switch {
	case len(c.Command) > 0 && IsLauncher(c.Command[0]):
		return nil, false
	case len(c.Command) > 0:
		return slices.Concat(c.Command[1:], c.Args), true
	case l.StartedByArgs && len(c.Args) > 0:
		return slices.Clone(c.Args[1:]), true
	case len(c.Args) == 0:
		return slices.Concat(l.Args, l.DefaultArgs), true
	}
	return slices.Concat(l.EntryArgs(c), c.Args), true
}

// EntryArgs is Args, unless the container's arguments begin with them already, as they do after WithSubcommand.
func (l Layout) EntryArgs(c *corev1.Container) []string {
	if len(l.Args) > 0 && len(c.Args) > 0 && c.Args[0] == l.Args[0] {
		return nil
	}
	return l.Args
}

// Describe is one line.
func (l Layout) Describe() string {
	if l.Dockerfile == "" {
		return "only the program"
	}
	parts := []string{"the program at " + strings.Join(append([]string{l.Path}, l.Copies...), " and "), "the working directory " + l.WorkDir}
	if args := slices.Concat(l.Args, l.DefaultArgs); len(args) > 0 {
		parts = append(parts, fmt.Sprintf("the arguments %q", args))
	}
	for _, f := range l.Files {
		rel, _ := filepath.Rel(l.dir, f.From)
		parts = append(parts, filepath.ToSlash(rel)+" at "+f.To)
	}
	return strings.Join(parts, "; ")
}

// layoutOf goes by the first image that holds the package's program, or else by a main Dockerfile that starts no other.
func layoutOf(t tree, images []*image, pkg string, c *corev1.Container) Layout {
	i := slices.IndexFunc(images, func(img *image) bool {
		return slices.ContainsFunc(img.items, func(i item) bool {
			return i.pkg == pkg && (img.starts(i) || !img.startsOwnProgram() || len(c.Command) > 0)
		})
	})
	if i < 0 {
		i = slices.IndexFunc(images, func(img *image) bool {
			return (img.isMain() || img.file == "build/Dockerfile") && !slices.ContainsFunc(img.items, func(i item) bool { return i.pkg != "" })
		})
	}
	if i < 0 {
		return Layout{}
	}
	img := images[i]
	l := Layout{Dockerfile: img.file, Stage: img.stage, WorkDir: img.workDir, Installed: img.installs, dir: t.dir, ignored: readIgnored(t, img.file)}
	items := l.placeProgram(t, img, pkg, c)
	if l.Path == "" || strings.Contains(ForArch(l.Path, "")+l.WorkDir, "${") {
		return Layout{}
	}
	for _, i := range items {
		l.add(t, img, i)
	}
	for _, assignment := range img.env {
		name, value, _ := strings.Cut(assignment, "=")
		if !imageVariable.MatchString(name) && !strings.Contains(value, "${") {
			l.Env = model.MergeEnv(l.Env, []corev1.EnvVar{{Name: name, Value: value}})
		}
	}
	return l
}

// imageVariable matches those that describe the Dockerfile's base image or its build, and would be wrong anywhere else.
var imageVariable = regexp.MustCompile(`^(PATH|HOME|SHELL|USER(_?NAME|_U?ID)?|XDG_\w+|SSL_CERT_\w+|LD_(LIBRARY_PATH|PRELOAD)|CGO_\w+|` +
	`GO(OS|ARCH|PATH|ROOT|BIN|PROXY|FLAGS|(MOD)?CACHE|111MODULE)|(?i:(https?|ftp|all|no)_proxy))$`)

// placeProgram sets the program's paths and arguments, and returns the image's other items.
func (l *Layout) placeProgram(t tree, img *image, pkg string, c *corev1.Container) (others []item) {
	started := img.started()
	if len(c.Command) > 0 {
		started = c.Command[0]
	}
	// Failing a known build, what the image starts is the program, unless that is one of the project's scripts.
	isStarted := func(i item) bool {
		return i.pkg == "" && path.Base(i.path) == path.Base(started) && !isScript(t, i.source)
	}
	var places []string
	for _, i := range img.items {
		switch {
		case i.pkg == pkg || isStarted(i):
			places = append(places, i.path)
		case i.pkg == "" && i.source == "" && path.IsAbs(started) && path.Dir(started) == i.path && !IsLauncher(started):
			// An unknown folder's contents that land where the program is started hold that program.
			places = append(places, started)
		default:
			others = append(others, i)
		}
	}
	if len(places) == 0 {
		return others
	}
	first := max(slices.IndexFunc(places, func(place string) bool { return path.Base(place) == path.Base(started) }), 0)
	l.Path = places[first]
	if !img.compiles {
		l.Copies = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(places))), func(place string) bool { return place == l.Path })
	}
	l.placeArgs(img, c)
	return others
}

func isScript(t tree, source string) bool {
	file, err := t.Open(source)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, _ = file.Read(start)
	return string(start) == "#!"
}

// baseFiles are what any base image has, ours too.
var baseFiles = regexp.MustCompile(`^/(etc/(ssl|pki|passwd|group|shadow|nsswitch\.conf|localtime)|usr/share/(zoneinfo|ca-certificates)|tmp|home/[^/]+$)(/|$)`)

func (l *Layout) add(t tree, img *image, i item) {
	isCode := strings.HasSuffix(i.source, ".go") || slices.Contains([]string{"go.mod", "go.sum", "vendor", "cmd", "pkg", "internal", "api"}, i.source) ||
		len(gobuild.SourceFiles(t.path(i.source))) > 0
	info, err := os.Stat(t.path(i.source))
	isFolder := err == nil && info.IsDir()
	switch {
	// A folder is judged file by file, since a later pattern may bring one of them back.
	case i.source != "" && l.isExcluded(t.path(i.source)) && (!isFolder || path.Base(i.source) == ".git"):
	case i.source != "" && !l.isExcluded(t.path(i.source)) && l.leavesProject(t.path(i.source)):
		l.Missing = append(l.Missing, File{From: i.origin, To: i.path})
	case img.compiles && i.source != "" && i.source != "." && isCode:
	case i.source != "" && i.source != "." && !strings.Contains(i.path, "${"):
		l.Files = append(l.Files, File{From: t.path(i.source), To: i.path})
	case i.source == ".":
		// All of a working copy, with its secrets, is too much to put in an image unasked.
		l.Installed = append(l.Installed, fmt.Sprintf("the whole project at %s (%s)", i.path, i.origin))
	case !baseFiles.MatchString(i.path) && !legalText.MatchString(i.path) && (!img.compiles || i.pkg == ""):
		l.Missing = append(l.Missing, File{From: i.origin, To: i.path})
	}
}

// readIgnored prefers a Dockerfile's own list, as the builders do.
func readIgnored(t tree, dockerfile string) *patternmatcher.PatternMatcher {
	names := []string{dockerfile + ".dockerignore", ".dockerignore", ".containerignore"}
	file, err := os.Open(t.path(names[max(slices.IndexFunc(names, t.has), 0)]))
	if err != nil {
		return nil
	}
	defer file.Close()
	patterns, _ := ignorefile.ReadAll(file)
	matcher, _ := patternmatcher.New(patterns)
	return matcher
}
