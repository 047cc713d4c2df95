package program

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/dockerfile"
	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
)

// build is a place where the project compiles one of its main packages.
type build struct {
	pkg string
	// output is relative to where the command runs. It is empty for "go run".
	output string
	// by names the file, and target is the Makefile's.
	by, target string
}

// flagsWithValue are those of the go command that take the next word.
var flagsWithValue = []string{
	"-o", "-C", "-p", "-ldflags", "-gcflags", "-asmflags", "-tags", "-mod", "-modfile", "-buildmode", "-installsuffix", "-coverpkg", "-covermode",
}

// goBuilds reads the words of one command, which runs in a folder of the project.
func goBuilds(t tree, dir string, words []string) (builds []build) {
	verb := slices.IndexFunc(words, func(word string) bool { return word == "build" || word == "install" || word == "run" })
	if verb < 1 || !isGo(words[verb-1]) {
		return nil
	}
	var output string
	for i := verb + 1; i < len(words); i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		flag = strings.Replace(flag, "--", "-", 1)
		if !joined && slices.Contains(flagsWithValue, flag) && i+1 < len(words) {
			i++
			value = words[i]
		}
		pkg := t.folderOf(path.Join(dir, words[i]))
		switch {
		case flag == "-o":
			output = value
		case flag == "-C":
			dir = path.Join(dir, value)
		case path.Base(pkg) == "..." && (output != "" || words[verb] == "install"):
			builds = append(builds, buildsUnder(t, path.Dir(pkg))...)
			output += "/"
		case !strings.HasPrefix(flag, "-") && t.isMain(pkg) && !slices.Contains(builds, build{pkg: pkg}):
			builds = append(builds, build{pkg: pkg})
		}
	}
	// With no package, the go command builds the folder that it is in.
	last := words[len(words)-1]
	if len(builds) == 0 && (last == output || last == "build" || strings.HasPrefix(last, "-")) && t.isMain(dir) {
		builds = []build{{pkg: path.Clean(dir)}}
	}
	for i, b := range builds {
		switch name := t.programName(b.pkg); {
		case words[verb] == "run":
			return builds[:1]
		case words[verb] == "install":
			builds[i].output = "/go/bin/" + name
		case output == "" || output == "." || strings.HasSuffix(output, "/"):
			builds[i].output = path.Join(output, name)
		default:
			builds[i].output = path.Clean(output)
		}
	}
	return builds
}

// buildsUnder is for a pattern such as ./cmd/...
func buildsUnder(t tree, folder string) (builds []build) {
	for _, pkg := range t.candidates() {
		if folder == "." || strings.HasPrefix(pkg+"/", folder+"/") {
			builds = append(builds, build{pkg: pkg})
		}
	}
	return builds
}

// isGo takes a variable whose value is not known for the go command, since a main package must follow.
func isGo(word string) bool {
	return path.Base(word) == "go" || strings.HasSuffix(word, "-go") || strings.HasPrefix(word, "$") || !makefile.IsCertain(word)
}

// shellBuilds reads a line of shell that starts in a folder of the project.
func shellBuilds(t tree, dir, line string) (builds []build) {
	for _, words := range makefile.Commands(line) {
		if len(words) == 2 && words[0] == "cd" && t.has(path.Join(dir, words[1])) {
			dir = path.Join(dir, words[1])
		}
		builds = append(builds, goBuilds(t, dir, words)...)
	}
	return builds
}

func makefileBuilds(t tree) (builds []build) {
	file := makefile.Read(t.dir)
	for _, target := range file.Targets() {
		for _, line := range file.Recipe(target) {
			for _, b := range shellBuilds(t, ".", line) {
				b.by, b.target = "the Makefile", target
				builds = append(builds, b)
			}
		}
	}
	return builds
}

// releaseSettings is what goreleaser's file and ko's have in common.
type releaseSettings struct {
	ProjectName string `json:"project_name"`
	Dist        string `json:"dist"`
	Builds      []struct {
		Dir    string `json:"dir"`
		Main   string `json:"main"`
		Binary string `json:"binary"`
	} `json:"builds"`
}

var templateField = regexp.MustCompile(`\{\{-?\s*\.(\w+)\s*-?\}\}`)

func releaseBuilds(t tree) (builds []build) {
	for _, name := range []string{".goreleaser.yaml", ".goreleaser.yml", "goreleaser.yaml", "goreleaser.yml", ".ko.yaml"} {
		var settings releaseSettings
		if data, err := manifest.ReadFile(t.path(name)); err != nil || yaml.Unmarshal(data, &settings) != nil {
			continue
		}
		fields := map[string]string{"Arch": dockerfile.Arch, "Os": "linux", "ProjectName": cmp.Or(settings.ProjectName, t.programName("."))}
		for _, entry := range settings.Builds {
			pkg := t.folderOf(path.Join(entry.Dir, entry.Main))
			binary := cmp.Or(entry.Binary, fields["ProjectName"])
			if name == ".ko.yaml" {
				binary = t.programName(pkg)
			}
			binary = templateField.ReplaceAllStringFunc(binary, func(field string) string { return fields[templateField.FindStringSubmatch(field)[1]] })
			if t.isMain(pkg) {
				builds = append(builds, build{pkg: pkg, output: path.Join(cmp.Or(settings.Dist, "dist"), binary), by: name})
			}
		}
	}
	return builds
}
