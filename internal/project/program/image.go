package program

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/dockerfile"
	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
)

// image is what a stage of a Dockerfile ends up with.
type image struct {
	// stage is empty for a Dockerfile's last.
	stage           string
	file, workDir   string
	entrypoint, cmd startLine
	// env is NAME=VALUE.
	env   []string
	items []item
	// installs are the lines that add packages or download files.
	installs []string
	compiles bool
	// folders are those that the stage is known to have made.
	folders []string
}

// item is something at a path in an image: a program built from pkg, the project's file or folder at source, or else unknown.
type item struct {
	path, pkg, source string
	// origin is the line that put it there.
	origin string
}

func (img *image) isMain() bool { return img.file == "Dockerfile" || img.file == "Containerfile" }

// started is the program that the image starts, or "".
func (img *image) started() string {
	if words := slices.Concat(img.entrypoint.words, img.cmd.words); len(words) > 0 {
		return words[0]
	}
	return ""
}

func (img *image) starts(i item) bool { return path.Base(img.started()) == path.Base(i.path) }

// startedPackage is the main package of the program that the image starts, or "".
func (img *image) startedPackage() string {
	for _, i := range img.items {
		if i.pkg != "" && img.starts(i) {
			return i.pkg
		}
	}
	return ""
}

func (img *image) startsOwnProgram() bool { return img.startedPackage() != "" }

func (img *image) abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(img.workDir, name)
}

var baseFolder = regexp.MustCompile(`^/(etc|home|mnt|opt|root|run|srv|tmp|var|var/lib|etc/ssl/certs|(usr/(local/)?)?(s?bin|lib|share))$`)

// hasFolder reports whether a file that is copied to a path lands inside it.
func (img *image) hasFolder(name string) bool {
	within := func(other string) bool { return strings.HasPrefix(other, name+"/") }
	return baseFolder.MatchString(name) || within(img.workDir+"/") ||
		slices.ContainsFunc(img.folders, func(folder string) bool { return within(folder + "/") }) ||
		slices.ContainsFunc(img.items, func(i item) bool { return within(i.path) })
}

var dockerfileName = regexp.MustCompile(`(?i)^((Docker|Container)file([.-].*)?|.*\.Dockerfile)$`)

func isDockerfile(name string) bool {
	return dockerfileName.MatchString(path.Base(name)) && path.Ext(name) != ".dockerignore"
}

// readImages returns the images of each Dockerfile, the main one first. The builds are those made outside the Dockerfiles.
func readImages(t tree, builds []build) (images []*image) {
	for _, pattern := range []string{"*ile*", "*/*ile*", "*/*/*ile*"} {
		names, _ := fs.Glob(t, pattern)
		for _, name := range names {
			if !isDockerfile(name) || isHidden(name) || (isSide(name) && !strings.HasPrefix(name, "build/")) {
				continue
			}
			text, _ := manifest.ReadFile(t.path(name))
			r := &stageReader{tree: t, file: name, builds: builds, stages: map[string]*image{}}
			images = append(images, r.read(dockerfile.Parse(string(text)))...)
		}
	}
	slices.SortStableFunc(images, func(a, b *image) int {
		if a.isMain() == b.isMain() {
			return 0
		}
		if a.isMain() {
			return -1
		}
		return 1
	})
	return images
}

// stageReader follows files through the stages of one Dockerfile.
type stageReader struct {
	tree   tree
	file   string
	builds []build
	// stages are by name and by number.
	stages map[string]*image
}

// read returns the last stage, and then the named ones that start another of the project's programs.
func (r *stageReader) read(stages []dockerfile.Stage) (images []*image) {
	for n, stage := range stages {
		img := &image{file: r.file, workDir: "/"}
		if base := r.stages[strings.ToLower(stage.Base)]; base != nil {
			*img = *base
			img.items, img.env, img.installs = slices.Clone(base.items), slices.Clone(base.env), slices.Clone(base.installs)
			img.folders = slices.Clone(base.folders)
		}
		for _, in := range stage.Instructions {
			r.apply(img, in)
		}
		r.stages[cmp.Or(stage.Name, " ")], r.stages[strconv.Itoa(n)] = img, img
		img.stage = stage.Name
		images = slices.Insert(images, 0, img)
	}
	if len(images) == 0 {
		return nil
	}
	last := images[0]
	last.stage = ""
	return slices.DeleteFunc(images, func(img *image) bool {
		return img != last && (img.stage == "" || !img.startsOwnProgram() || img.startedPackage() == last.startedPackage())
	})
}

func (r *stageReader) apply(img *image, in dockerfile.Instruction) {
	origin := fmt.Sprintf("%s:%d", r.file, in.Line)
	words := in.Words
	switch {
	case in.Command == "ENTRYPOINT":
		img.entrypoint = readStart(in, img.env, origin)
	case in.Command == "CMD":
		img.cmd = readStart(in, img.env, origin)
	case in.Command == "ENV":
		img.env = append(img.env, words...)
	case in.Command == "WORKDIR" && len(words) > 0:
		img.workDir = img.abs(words[0])
		img.folders = append(img.folders, img.workDir)
	case in.Command == "RUN" && in.Shell:
		r.run(img, in.Text, origin)
	case in.Command == "RUN":
		r.run(img, strings.Join(words, " "), origin)
	case (in.Command == "COPY" || in.Command == "ADD") && len(words) > 1:
		r.copy(img, in, origin)
	}
}

// basePackages are in the image that deploy builds, or serve only the Dockerfile itself.
var basePackages = []string{"ca-certificates", "tzdata", "shadow-utils", "shadow"}

func (r *stageReader) run(img *image, line, origin string) {
	dir := "."
	if found := r.inStage(img, img.workDir); len(found) == 1 && found[0].source != "" && found[0].path == "" {
		dir = found[0].source
	}
	builds := shellBuilds(r.tree, dir, line)
	for _, words := range makefile.Commands(line) {
		adds := slices.IndexFunc(words, func(word string) bool { return word == "add" || word == "install" })
		switch {
		case slices.Contains(words, "make"):
			builds = append(builds, slices.DeleteFunc(slices.Clone(r.builds), func(b build) bool { return b.target == "" })...)
		case adds > 0 && slices.Contains([]string{"apk", "apt", "apt-get", "dnf", "microdnf", "yum", "zypper", "tdnf"}, words[0]):
			names := slices.DeleteFunc(words[adds+1:], func(word string) bool { return strings.HasPrefix(word, "-") || slices.Contains(basePackages, word) })
			if len(names) > 0 {
				img.installs = append(img.installs, fmt.Sprintf("the packages %s (%s)", strings.Join(names, ", "), origin))
			}
		case words[0] == "mkdir":
			for _, word := range words[1:] {
				img.folders = append(img.folders, img.abs(word))
			}
		case words[0] == "curl" || words[0] == "wget":
			img.installs = append(img.installs, fmt.Sprintf("a download (%s)", origin))
		}
	}
	for _, b := range builds {
		if b.output != "" {
			img.compiles = true
			img.items = append(img.items, item{path: img.abs(strings.TrimPrefix(b.output, r.tree.dir+"/")), pkg: b.pkg, origin: origin})
		}
	}
}

var archiveName = regexp.MustCompile(`\.(tar(\.\w+)?|tgz)$`)

func (r *stageReader) copy(img *image, in dockerfile.Instruction, origin string) {
	sources, target := in.Words[:len(in.Words)-1], in.Words[len(in.Words)-1]
	intoFolder := strings.HasSuffix(target, "/") || path.Base(target) == "." || len(sources) > 1 ||
		img.hasFolder(img.abs(target)) || strings.HasSuffix(target, "/bin")
	for _, source := range sources {
		var found []item
		if stage := r.stages[in.From]; stage != nil {
			found = r.inStage(stage, path.Join("/", source))
		} else if in.From == "" {
			found = r.inProject(path.Clean(strings.TrimPrefix(source, "/")))
		}
		// Only the builder knows which files such a line gives.
		if in.Selective || (in.Command == "ADD" && archiveName.MatchString(source)) {
			found = slices.DeleteFunc(found, func(i item) bool { return i.source != "" })
		}
		if len(found) == 0 {
			found = []item{{path: path.Base(source)}}
			// What is not known to be one file may be a folder, whose contents land in the target.
			if strings.HasSuffix(source, "/") || strings.ContainsAny(path.Base(source), "*?") || path.Base(source) == "." {
				found[0].path = ""
			}
		}
		if in.From == "" && path.Clean(source) == "*" {
			found = []item{{source: "."}}
		}
		for _, i := range found {
			if !intoFolder && !strings.HasPrefix(i.path, "/") && len(found) == 1 {
				i.path = ""
			}
			i.path, i.origin = path.Join(img.abs(target), i.path), origin
			img.items = append(img.items, i)
		}
	}
}

// inProject and inStage return what a COPY's source matches. A result's path is a file's name, or empty for a
// folder, whose contents are copied. One that starts with a slash is relative to a folder that was matched.
func (r *stageReader) inProject(pattern string) (found []item) {
	names, _ := fs.Glob(r.tree, pattern)
	for _, b := range r.builds {
		output := strings.TrimPrefix(b.output, r.tree.dir+"/")
		if matches(pattern, output) || (len(names) == 0 && output != "" && path.Base(output) == path.Base(pattern)) {
			return []item{{path: path.Base(output), pkg: b.pkg}}
		}
	}
	for _, name := range names {
		if info, err := fs.Stat(r.tree, name); err == nil && info.IsDir() {
			found = append(found, item{source: name})
		} else if err == nil {
			found = append(found, item{path: path.Base(name), source: name})
		}
	}
	return found
}

func (r *stageReader) inStage(stage *image, pattern string) (found []item) {
	for _, i := range slices.Backward(stage.items) {
		inside, isInside := strings.CutPrefix(i.path, strings.TrimSuffix(pattern, "/")+"/")
		below, isBelow := strings.CutPrefix(pattern+"/", strings.TrimSuffix(i.path, "/")+"/")
		switch {
		case i.source == "" && i.path == pattern:
			return []item{{path: path.Base(i.path), pkg: i.pkg}}
		case i.source != "" && isBelow:
			if matched := r.inProject(path.Join(i.source, below)); len(matched) > 0 {
				return append(found, matched...)
			}
		case matches(pattern, i.path):
			found = append(found, item{path: path.Base(i.path), pkg: i.pkg, source: i.source})
		case isInside:
			found = append(found, item{path: "/" + inside, pkg: i.pkg, source: i.source})
		}
	}
	return found
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched || pattern == name
}
