package apphost_test

import (
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestAMistakeOnTheCommandLineEchoesNoSecret(t *testing.T) {
	for _, secret := range []string{"Zq9sEcr3t", "opensesame"} {
		for _, line := range []string{
			"run --param token S", "deploy --param token S", "deploy --param token= S", "deploy --param token=a S", "run --parm token=S",
			"run --param S", "run --param S==", "run --param token --S", "run -ptoken=S", "run ---param=token=S", "token=S", "run token=S",
			"deploy --timeout token=S", "deploy --yes=token=S", "deploy -e --param=token=S", "publish token=S", "--param token=S run x",
			"deploy --set S", "deploy --set a=b,S", "deploy --set-string a=b,S", "deploy --set a[S]=b", "deploy --set a S",
			"deploy -e token=S",
		} {
			h := newHost(t)
			h.AddParameter("token").Secret()
			h.AddOperator("op", ".").PublishAsKubernetesOperator(h.AddEnvironment("prod", forbidden{t}))
			err := h.execute(strings.Fields(strings.ReplaceAll(line, "S", secret))...)
			if err == nil || strings.Contains(err.Error(), secret) {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}

func TestASecretIsMaskedBeforeAnythingAsksForIt(t *testing.T) {
	t.Setenv("APPHOST_PARAM_TOKEN", "opensesame")
	for line, code := range map[string]int{"opensesame": 2, "run -- ./opensesame": 1} {
		h := newHost(t)
		h.AddParameter("token").Secret()
		h.AddOperator("op", ".").RunWithKubernetes(h.AddEnvironment("dev", forbidden{t}))
		err := h.execute(strings.Fields(line)...)
		testenv.ErrorContains(t, err, "[redacted]")
		if apphost.ExitCode(err) != code {
			t.Errorf("%s exits with %d", line, apphost.ExitCode(err))
		}
	}
}
