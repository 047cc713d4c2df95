package publish_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func TestTheImageFollowsTheDockerfile(t *testing.T) {
	s := newSite(t, "laid")
	check(t, os.MkdirAll(filepath.Join(s.op.Source.Dir, "assets"), 0o755))
	s.edit(s.op, "assets/page.txt", "page")
	s.edit(s.op, "assets/private.key", "key")
	s.edit(s.op, ".dockerignore", "**/*.key\r\n")
	s.edit(s.op, "Dockerfile", `FROM golang AS build
COPY . .
RUN go build -o /out/manager .
FROM base
WORKDIR /app
ENV MODE=strict PATH=/nowhere
COPY --from=build /out/manager /
COPY --from=build /out/manager copies/manager_${TARGETARCH}
COPY --from=tools:1 /helm /bin/helm
COPY assets templates
ENTRYPOINT ["/manager", "serve"]
`)
	var files map[string][]byte
	var config v1.Config
	s.cluster.LoadImage = func(_ context.Context, archive string) error {
		img := must(tarball.ImageFromPath(archive, nil))(t)
		files, config = imageFiles(t, img), must(img.ConfigFile())(t).Config
		return nil
	}
	must(s.deploy())(t)
	names := slices.Collect(maps.Keys(files))
	equal(t, "the page", string(files["app/templates/page.txt"]), "page")
	equal(t, "it has the program and its copy, and not the ignored file",
		[]bool{len(files["manager"]) > 0, slices.Contains(names, "app/copies/manager_"+runtime.GOARCH), slices.Contains(names, "app/templates/private.key")},
		[]bool{true, true, false})
	equal(t, "how it starts", append(config.Entrypoint, config.WorkingDir, config.Env[len(config.Env)-1]), []string{"/manager", "serve", "/app", "MODE=strict"})
	mentions(t, s.notes.String(), "lacks what only its Dockerfile gives: /bin/helm (Dockerfile:9)")
}

func TestAnImageWhoseContainerNamesTheProgramHasNoEntrypoint(t *testing.T) {
	s := newSite(t, "byargs")
	manifests := strings.Replace(unhooked(t, "byargs"), "command: [/manager]\n          args: [", "args: [/manager, ", 1)
	s.edit(s.op, "all.yaml", manifests)
	s.edit(s.op, "Dockerfile", "FROM golang\nRUN go build -o /manager .\nENTRYPOINT [\"tini\", \"--\"]\n")
	var files map[string][]byte
	var config v1.Config
	s.cluster.LoadImage = func(_ context.Context, archive string) error {
		img := must(tarball.ImageFromPath(archive, nil))(t)
		files, config = imageFiles(t, img), must(img.ConfigFile())(t).Config
		return nil
	}
	must(s.deploy())(t)
	equal(t, "it has the program, and an entrypoint", []bool{len(files["manager"]) > 0, len(config.Entrypoint) > 0}, []bool{true, false})
}
