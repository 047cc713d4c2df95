package event

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"go.yaml.in/yaml/v3"
)

func asJSON(text string, escapeHTML bool) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text)
	return out.String()
}

func TestEveryEncodingIsMasked(t *testing.T) {
	// Nothing but quotes and the like may be left.
	left := regexp.MustCompile(`^[^A-Za-z0-9]*(\[redacted\][^A-Za-z0-9]*)+(n\W*)?$`)
	for _, secret := range []string{"Zq9sEcr3tABC", `'p@ss w/"<ö>&\it's?~😀: #`, "first: line\nsecond\tline", "a\xffb\x01c-def"} {
		var secrets Secrets
		secrets.Add(secret)
		spellings := []string{
			secret, url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String(), url.QueryEscape(url.QueryEscape(secret)),
			regexp.MustCompile(`%..`).ReplaceAllStringFunc(url.QueryEscape(secret), strings.ToLower),
			asJSON(secret, true), asJSON(secret, false), asJSON(asJSON(secret, true), false), asJSON(shellescape.Quote(secret), false),
			html.EscapeString(secret), strings.ReplaceAll(html.EscapeString(secret), "&#34;", "&quot;"), shellescape.Quote(secret),
		}
		for _, verb := range []string{"%q", "%+q", "%x", "%X", "% x", "%v"} {
			spellings = append(spellings, fmt.Sprintf(verb, []byte(secret)))
		}
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding} {
			spellings = append(spellings, encoding.EncodeToString([]byte(secret)))
		}
		if inYAML, _ := yaml.Marshal(secret); !bytes.HasPrefix(inYAML, []byte("!!binary")) {
			spellings = append(spellings, string(inYAML))
		}
		for _, spelling := range spellings {
			if masked := secrets.Mask(spelling); !left.MatchString(masked) {
				t.Errorf("%s is masked as %s", spelling, masked)
			}
		}
	}
}

func TestBase64IsMaskedAtAnyOffsetAndLineBreak(t *testing.T) {
	for _, secret := range []string{"hunter2?>", strings.Repeat("Zq9sEcr3t~ABC?DEF>GHI", 9)} {
		var secrets Secrets
		secrets.Add(secret)
		for offset := range 120 {
			for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
				encoded := encoding.EncodeToString([]byte(strings.Repeat("\x00", offset) + secret + strings.Repeat("\x00", 70)))
				for _, width := range []int{64, 76, len(encoded)} {
					var masked string
					for line := range slices.Chunk([]byte(encoded), width) {
						masked += secrets.Mask("    " + string(line))
					}
					// The zeros around it are all As. A character at either end, and three beside a line break, may stay.
					if rest := strings.NewReplacer(Mask, "", "A", "", " ", "", "=", "").Replace(masked); len(rest) > 8 {
						t.Fatalf("at offset %d and width %d, %q is left of %s", offset, width, rest, masked)
					}
				}
			}
		}
	}
}

const ordinaryLine = `2026-01-02T10:11:12Z INFO Reconciling {"controller": "widget", "id": "6162a1c3-YQ", "path": "/a%20b", "n": [97 98]}`

func TestOrdinaryOutputStaysWhole(t *testing.T) {
	var secrets Secrets
	for _, secret := range []string{"ab", "controller-key", "{\n  x\n}", "Reconcile!"} {
		secrets.Add(secret)
	}
	if masked := secrets.Mask(ordinaryLine); masked != ordinaryLine {
		t.Errorf("got %s", masked)
	}
}

func TestOverlappingSecretsLeaveNothing(t *testing.T) {
	var secrets Secrets
	secrets.Add("first-shared")
	secrets.Add("shared-second")
	if masked := secrets.Mask("<first-shared-second>"); masked != "<"+Mask+">" {
		t.Errorf("got %s", masked)
	}
}

func BenchmarkMask(b *testing.B) {
	var secrets Secrets
	for i := range 20 {
		secrets.Add(fmt.Sprintf("Zq9s/Ecr3t+%d-ABCDEFGHIJKLMNOP", i))
	}
	b.SetBytes(int64(len(ordinaryLine)))
	for b.Loop() {
		secrets.Mask(ordinaryLine)
	}
}
