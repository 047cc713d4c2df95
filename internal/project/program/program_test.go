package program_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project/program"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const (
	plain   = "package main\n\nfunc main() {}\n"
	manager = "package main\n\nimport _ \"sigs.k8s.io/controller-runtime\"\n"
)

type files map[string]string

// find adds the programs cmd/a and cmd/b to a project that has no Go file.
func (f files) find(t *testing.T, named string, container corev1.Container) (*program.Program, error) {
	dir := filepath.Join(t.TempDir(), "a [project]")
	f["go.mod"] = "module example.test/gizmo/v2\n"
	hasCode := false
	for name := range f {
		hasCode = hasCode || strings.HasSuffix(name, ".go")
	}
	if !hasCode {
		f["cmd/a/main.go"], f["cmd/b/main.go"] = plain, plain
	}
	for name, text := range f {
		testenv.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return program.Find(model.Source{Name: "op", Dir: dir, Main: named}, &container)
}

func starting(command ...string) corev1.Container { return corev1.Container{Command: command} }

func TestMainPackage(t *testing.T) {
	const twoImages = "FROM golang AS build\nWORKDIR /src\nCOPY . .\nRUN go build -o one ./cmd/a && go build -o /out/two ./cmd/b\n"
	for name, c := range map[string]struct {
		files         files
		container     corev1.Container
		want, because string
	}{
		"a scaffold":        {files: files{"cmd/main.go": plain, "main.go": plain}, want: "cmd", because: "kubebuilder"},
		"the root":          {files: files{"main.go": plain, "cmd/a/main.go": plain}, want: ".", because: "root"},
		"the module's name": {files: files{"cmd/gizmo/main.go": plain, "cmd/gizmoctl/main.go": plain}, want: "cmd/gizmo", because: "named after"},
		"a manager":         {files: files{"main.go": plain, "cmd/x/main.go": manager}, want: "cmd/x", because: "controller manager"},
		"the command's name": {files: files{
			"main.go": plain, "cmd/x/main.go": plain,
		}, container: starting("/bin/x"), want: "cmd/x", because: "of that name"},
		"ko's image": {files: files{}, container: corev1.Container{Image: "ko://example.test/gizmo/v2/cmd/b"}, want: "cmd/b", because: "ko://"},
		"ko's file":  {files: files{".ko.yaml": "builds: [{main: ./cmd/b}]"}, want: "cmd/b", because: ".ko.yaml"},
		"the last stage": {files: files{
			"Dockerfile": twoImages + "FROM scratch\nCOPY --from=build /out/two /",
		}, want: "cmd/b", because: "Dockerfile"},
		"the entrypoint": {files: files{
			"Dockerfile": twoImages + "FROM x\nCOPY --from=0 /src/one /out/two /\nENTRYPOINT [\"/one\"]",
		}, want: "cmd/a", because: "Dockerfile"},
		"another Dockerfile": {files: files{
			"Dockerfile": "FROM x\nRUN go build -o one ./cmd/a", "Dockerfile.two": "FROM x\nRUN go build -o two ./cmd/b",
		}, container: starting("/two"), want: "cmd/b", because: "Dockerfile.two"},
		"as saved on Windows": {files: files{
			"Dockerfile": "\ufeffARG WHAT=b\r\nfrom x\r\nARG WHAT\r\nrun go build \\\r\n# why\r\n -ldflags \"-X a=b\" -o m cmd/${WHAT}/main.go && true\r\n",
		}, want: "cmd/b", because: "Dockerfile"},
		"a here-document": {files: files{
			"Dockerfile": "FROM x\nRUN <<EOF\nset -e\ncd cmd/b\ngo build -o /m\nEOF\n",
		}, want: "cmd/b", because: "Dockerfile"},
		"make in a Dockerfile": {files: files{
			"Dockerfile": "FROM x AS b\nRUN make all\nFROM y\nCOPY --from=b /bin/two .", "Makefile": "all:\n" +
				"\tgo build -o bin/one ./cmd/a\n\tgo build -o bin/two ./cmd/b\n",
		}, want: "cmd/b", because: "Dockerfile"},
		"make run": {files: files{
			"Makefile": "GO ?= go\nrun:\n\t$(GO) run ./cmd/b --flag cmd/a\nbuild:\n\tgo build ./cmd/a\n",
		}, want: "cmd/b", because: "target run"},
		"goreleaser's program": {files: files{
			".goreleaser.yml": "builds: [{main: cmd/a, binary: ctl}, {main: cmd/b/main.go, binary: op}]",
		}, container: starting("op"), want: "cmd/b", because: ".goreleaser.yml"},
		"a released tool": {files: files{
			".goreleaser.yml": "builds: [{main: cmd/ctl}]", "cmd/ctl/main.go": plain, "cmd/operator/main.go": plain,
		}, want: "cmd/operator", because: "as operators are"},
		"a pattern of packages": {files: files{
			"Dockerfile": "FROM x AS b\nRUN go build -o /out ./cmd/...\nFROM y\nCOPY --from=b /out/b /",
		}, want: "cmd/b", because: "Dockerfile"},
		"make builds a tool": {files: files{
			"Makefile": "build:\n\tgo build ./cmd/ctl\n", "cmd/ctl/main.go": plain, "cmd/operator/main.go": plain,
		}, want: "cmd/operator", because: "as operators are"},
		"a sidecar's Dockerfile": {files: files{
			"Dockerfile.agent": "FROM x\nRUN go build ./cmd/agent", "cmd/agent/main.go": plain, "main.go": manager,
		}, want: ".", because: "controller manager"},
		"a sidecar with the same command": {files: files{
			"Dockerfile": "FROM x\nCOPY built/manager /", "Dockerfile.agent": "FROM x\nRUN go build -o /manager ./cmd/agent",
			"cmd/agent/main.go": plain, "cmd/main.go": manager,
		}, container: starting("/manager"), want: "cmd", because: "controller manager"},
		"a tool's stage comes last": {files: files{
			"Dockerfile":      "FROM x AS op\nRUN go build ./cmd/operator\nCMD /operator\nFROM x\nRUN go build ./cmd/ctl\nCMD /ctl",
			"cmd/ctl/main.go": plain, "cmd/operator/main.go": plain,
		}, want: "cmd/operator", because: "as operators are"},
		"the command's stage": {files: files{
			"Dockerfile": "FROM x AS op\nRUN go build -o one ./cmd/a\nCMD /one\nFROM x\nRUN go build ./cmd/b\nCMD /b",
		}, container: starting("/one"), want: "cmd/a", because: "Dockerfile"},
		"only what this module builds": {files: files{
			"cmd/only/main.go": plain, "hack/gen/main.go": plain, "gen.go": "//go:build ignore\n\n" + plain, "cmd/win/main_windows.go": plain,
			"cmd/nested/go.mod": "module nested\n", "cmd/nested/main.go": plain,
			"apphost/main.go": "package main\nimport \"github.com/operatorhost/operatorhost/apphost\"\n",
		}, want: "cmd/only", because: "only program"},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := c.files.find(t, "", c.container)
			testenv.Must(t, err)
			if found.Package != c.want || !strings.Contains(found.Evidence, c.because) || found.Doubt != "" {
				t.Errorf("got %+v, want %s because of %q", found, c.want, c.because)
			}
		})
	}
}

func TestSplitEvidenceIsNamed(t *testing.T) {
	_, err := files{}.find(t, "", corev1.Container{})
	testenv.ErrorContains(t, err, "(cmd/a, cmd/b)", "--main or WithMain")
	_, err = files{}.find(t, "cmd/c", corev1.Container{})
	testenv.ErrorContains(t, err, "not a main package", "cmd/a, cmd/b")
	found, err := files{"main.go": plain, "cmd/operator/main.go": plain}.find(t, "", corev1.Container{})
	testenv.Must(t, err)
	testenv.Contains(t, found.Doubt, "cmd/operator", "--main")
	found, err = files{"main.go": plain, "cmd/x/main.go": plain, "x/Dockerfile": "FROM x\nRUN go build ./cmd/x"}.find(t, "", corev1.Container{})
	testenv.Must(t, err)
	testenv.Contains(t, found.Doubt, `"."`, "cmd/x")
}

func TestLayout(t *testing.T) {
	const builder = "FROM golang AS build\nWORKDIR /src\nCOPY . .\nRUN go build -o op . && go build -o tool ./cmd/tool\nFROM base\n"
	for name, c := range map[string]struct {
		files         files
		want, lacking string
	}{
		"files from the project and through a stage": {
			files: files{"Dockerfile": builder + "WORKDIR /app\nCOPY --from=build /src/op .\n" +
				"COPY --from=build /src/assets web/\nCOPY a.txt b.txt\nCOPY *.txt /all/\n" +
				"ENTRYPOINT [\"./op\", \"serve\"]\nCMD [\"--v\"]"},
			want: `the program at /app/op; the working directory /app; the arguments ["serve" "--v"]; assets at /app/web; a.txt at /app/b.txt; a.txt at /all/a.txt`,
		},
		"what only the Dockerfile has": {
			files: files{"Dockerfile": builder + "RUN apk add --no-cache ca-certificates git\nCOPY --from=build /src/op /src/tool /usr/bin/\n" +
				"COPY --from=other:1 /helm /helm\nCOPY --from=build /etc/ssl/certs/ca.crt /etc/ssl/certs/\nCMD op"},
			want:    "the program at /usr/bin/op; the working directory /",
			lacking: "/usr/bin/tool /helm the packages git (Dockerfile:6)",
		},
		"a program that is built outside, and has a copy": {
			files: files{
				".goreleaser.yaml": "builds: [{binary: 'op/op_{{ .Arch }}'}]",
				"Dockerfile":       "FROM a AS links\nRUN ln -s bin/op_${TARGETARCH} op\nFROM b\nCOPY dist/op/* bin/\nCOPY --from=links /home/ .\nENTRYPOINT [\"/op\"]",
			},
			want: "the program at /op and /bin/op_${TARGETARCH}; the working directory /",
		},
		"a script starts it": {
			files: files{"Dockerfile": builder + "COPY --from=build /src/op /op\nCOPY start.sh /\nENTRYPOINT [\"/start.sh\", \"x\"]", "start.sh": "#!/bin/sh\n"},
			want:  "the program at /op; the working directory /; start.sh at /start.sh",
		},
		"another program's image": {
			files: files{"Dockerfile": builder + "COPY --from=build /src/tool /\nCOPY assets /assets\nENTRYPOINT [\"/tool\"]"},
			want:  "only the program",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["main.go"], c.files["cmd/tool/main.go"], c.files["assets/page"], c.files["a.txt"] = plain, plain, "", ""
			found, err := c.files.find(t, ".", corev1.Container{})
			testenv.Must(t, err)
			var lacking []string
			for _, f := range found.Layout.Missing {
				lacking = append(lacking, f.To)
			}
			if got, lacks := found.Layout.Describe(), strings.Join(append(lacking, found.Layout.Installed...), " "); got != c.want || lacks != c.lacking {
				t.Errorf("got %q, lacking %q", got, lacks)
			}
		})
	}
}
