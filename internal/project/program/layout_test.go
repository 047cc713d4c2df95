package program_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/project/program"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// layout reads a Dockerfile that has the program at /op, and goes on with the lines from its fifth.
func (f files) layout(t *testing.T, lines string, c corev1.Container) program.Layout {
	f["main.go"], f["Dockerfile"] = plain, "FROM golang AS b\nRUN go build -o /op .\nFROM base AS last\nCOPY --from=b /op /op\n"+lines
	found, err := f.find(t, "", c)
	testenv.Must(t, err)
	return found.Layout
}

func TestTheImagesArguments(t *testing.T) {
	for _, c := range []struct {
		lines     string
		container corev1.Container
		want      []string
		unread    string
	}{
		{lines: `ENTRYPOINT ["/sbin/tini", "-g", "--", "/op", "serve"]`, container: corev1.Container{Args: []string{"-v"}}, want: []string{"serve", "-v"}},
		{lines: "ENTRYPOINT [\"dumb-init\", \"--\"]\nCMD [\"/op\", \"serve\"]", want: []string{"serve"}},
		{lines: `ENTRYPOINT ["tini", "--"]`, container: corev1.Container{Args: []string{"/op", "-v"}}, want: []string{"-v"}},
		{lines: `CMD ["/op", "a"]`, container: corev1.Container{Args: []string{"op", "b"}}, want: []string{"b"}},
		{lines: `ENTRYPOINT ["/bin/sh", "-c", "exec /op 'a b'"]`, want: []string{"a b"}},
		{lines: "ENV A=1\nENTRYPOINT [\"/op\", \"$A\", \"$B\"]", want: []string{"$A", "$B"}},
		{lines: "ENV A=\"-a -b\"\nENTRYPOINT exec /op $A \"$A\"\nCMD [\"--help\"]", want: []string{"-a", "-b", "-a -b"}},
		{lines: "ENV A=1\nCMD /op -a=$A", container: corev1.Container{Env: []corev1.EnvVar{{Name: "A"}}}, unread: "Dockerfile:6"},
		{lines: "ENTRYPOINT /op --namespace=$POD_NAMESPACE", unread: "Dockerfile:5"},
		{lines: "CMD /prepare && /op -a", unread: "Dockerfile:5"},
		{lines: `ENTRYPOINT ["/bin/sh", "/start.sh"]`, unread: "Dockerfile:5"},
		{lines: `ENTRYPOINT ["/bin/sh", "/start.sh"]`, container: starting("/op", "-v"), want: []string{"-v"}},
	} {
		layout := files{}.layout(t, c.lines, c.container)
		if got, _ := layout.ArgsOf(&c.container); !slices.Equal(got, c.want) || layout.UnreadStart != c.unread {
			t.Errorf("%s: got %q, and %q is not read", c.lines, got, layout.UnreadStart)
		}
	}
}

func TestTheImagesVariables(t *testing.T) {
	layout := files{}.layout(t, `ENV URL=db://a?x=1&y=2;z PRICE=\$5 TEXT="it's \"so\"" USE_PROXY=no HTTP_PROXY=p XDG_CACHE_HOME=/c
ENV OLD a  (b)
FROM last
ENV RAW='$OLD' COPIED=$OLD`, corev1.Container{})
	var got []string
	for _, v := range layout.Env {
		got = append(got, v.Name+"="+v.Value)
	}
	want := []string{"URL=db://a?x=1&y=2;z", "PRICE=$5", `TEXT=it's "so"`, "USE_PROXY=no", "OLD=a  (b)", "RAW=$OLD", "COPIED=a  (b)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhereACopyLands(t *testing.T) {
	for lines, want := range map[string]string{
		"COPY a.txt /etc":                          "/etc/a.txt",
		"RUN mkdir -p /data/x\nCOPY a.txt /data":   "/data/a.txt",
		"WORKDIR /app\nWORKDIR /\nCOPY a.txt /app": "/app/a.txt",
		"COPY a.txt /named":                        "/named",
	} {
		if got := (files{"a.txt": ""}).layout(t, lines, corev1.Container{}).Files; len(got) != 1 || got[0].To != want {
			t.Errorf("%s: got %v", lines, got)
		}
	}
}

func TestWhatABuilderWouldNotCopyStaysOut(t *testing.T) {
	for lines, named := range map[string]bool{
		"COPY *.env /conf/":               false,
		"COPY .git /.git":                 false,
		"COPY * /app/":                    true,
		"COPY --exclude=*.key conf /conf": true,
		"ADD data.tar.gz /data/":          true,
	} {
		project := files{"Dockerfile.dockerignore": "*.env", "my.env": "", ".git/config": "", "conf/a.key": "", "data.tar.gz": ""}
		layout := project.layout(t, lines, corev1.Container{})
		if len(layout.Files) > 0 || (len(layout.Missing)+len(layout.Installed) > 0) != named {
			t.Errorf("%s: got %+v", lines, layout)
		}
	}

	layout := files{"conf/a": "", ".env": "", ".dockerignore": ".env"}.layout(t, "COPY conf /conf", corev1.Container{})
	for target, want := range map[string]bool{"a": false, "gone": true, "../.env": true, t.TempDir(): true} {
		link := filepath.Join(layout.Files[0].From, "to-"+filepath.Base(target))
		if err := os.Symlink(target, link); err != nil {
			t.Skip("links need a privilege")
		}
		if layout.Ignores(link) != want {
			t.Errorf("a link to %s: left out is %v", target, !want)
		}
	}
}
