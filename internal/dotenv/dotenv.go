// Package dotenv reads a .env file. The common libraries expand $NAME in a
// value and quote the line in an error, and either would mishandle a secret.
package dotenv

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

var (
	entry = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]+#[^\n]*(?:\n|$)|[ \t]*` +
		`(?:"((?s:[^"\\]|\\.)*)"|'([^']*)'|([^"'\s][^\n]*?|))(?:[ \t]+#[^\n]*|[ \t]*)(?:\n|$))`)
	blank    = regexp.MustCompile(`^[ \t]*(?:#[^\n]*)?(?:\n|$)`)
	unescape = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`)
)

// Read returns the file's variables, or none if there is no file.
func Read(path string) (map[string]string, error) {
	data, err := manifest.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for text, line := string(data), 1; text != ""; {
		consumed := blank.FindString(text)
		if m := entry.FindStringSubmatch(text); m != nil {
			consumed, values[m[1]] = m[0], unescape.Replace(m[2])+m[3]+m[4]
		} else if consumed == "" {
			return nil, fmt.Errorf("%s:%d: write NAME=VALUE, and close any quote", path, line)
		}
		text, line = text[len(consumed):], line+strings.Count(consumed, "\n")
	}
	return values, nil
}
