package makefile

import (
	"regexp"
	"strings"
)

var shellToken = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s;&|()"'])+|[;&|()]`)

// Commands splits a line of a recipe at pipes, semicolons and the like, and each command into words with no quotes.
// It is for finding what a line mentions, so it takes a conditional's contents as they stand.
func Commands(line string) [][]string {
	var commands [][]string
	var words []string
	for _, token := range shellToken.FindAllString(strings.ReplaceAll(line, conditionalMark, "")+";", -1) {
		if !strings.Contains(";&|()", token) {
			words = append(words, strings.NewReplacer(`"`, "", "'", "").Replace(token))
		} else if len(words) > 0 {
			commands = append(commands, words)
			words = nil
		}
	}
	return commands
}

// Words splits a command as the shell would, and reports whether it is one simple command.
func Words(command string) (list []string, simple bool) {
	var word strings.Builder
	var quote rune
	flush := func() {
		if word.Len() > 0 {
			list = append(list, word.String())
			word.Reset()
		}
	}
	for _, c := range command {
		switch {
		case c == quote && quote != 0:
			quote = 0
		case quote == '\'':
			word.WriteRune(c)
		case strings.ContainsRune("$`\\", c):
			return nil, false
		case quote != 0:
			word.WriteRune(c)
		case c == '"' || c == '\'':
			quote = c
		case strings.ContainsRune(";&|<>()", c):
			return nil, false
		case c == '#' && word.Len() == 0:
			return list, true
		case c == ' ' || c == '\t':
			flush()
		default:
			word.WriteRune(c)
		}
	}
	flush()
	return list, quote == 0
}
