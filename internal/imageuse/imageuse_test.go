package imageuse_test

import (
	"slices"
	"testing"

	"github.com/operatorhost/operatorhost/internal/imageuse"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

func TestWhatIsCertainToBeAnImage(t *testing.T) {
	for spec, want := range map[string][]string{
		`{containers: [{image: redis}]}`:                                      {"redis"},
		`{env: [{name: RELATED_IMAGE_DB, value: "redis:7"}]}`:                 {"redis:7"},
		`{env: [{name: AGENT, value: "ko://a.test/cmd/agent"}]}`:              {"ko://a.test/cmd/agent"},
		`{args: [--agent-image, a.test/agent, "--reloader=a.test/r:v0.1"]}`:   {"a.test/agent", "a.test/r:v0.1"},
		`{file: "{\"image\": \"team/a:edge\"}\nother:\n  image: team/b:2\n"}`: {"team/a:edge", "team/b:2"},
		`{volumes: [{image: {reference: "team/data:edge"}}]}`:                 {"team/data:edge"},
		`{env: [{name: IMAGE_REGISTRY, value: "localhost:5000"}]}`:            nil,
		`{env: [{name: IMAGE_PULL_SECRET, value: team/login}]}`:               nil,
		`{args: ["--taint=a.test/gpu:NoSchedule", "--limit=a.test/gpu:1"]}`:   nil,
		`{args: ["--url=https://a.test/b:v1", "--image=a.test/b:$(TAG)"]}`:    nil,
		`{logoImage: static/logo.png, metadata: {note: "a.test/b:v1"}}`:       nil,
	} {
		objects, err := manifest.Parse([]byte("apiVersion: a.test/v1\nkind: A\nmetadata: {name: a}\nspec: "+spec), "test")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		imageuse.Rewrite(objects[0], func(use imageuse.Use) string {
			if use.Certain() {
				got = append(got, use.Image)
			}
			return use.Image
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", spec, got, want)
		}
	}
}
