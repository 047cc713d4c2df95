package chart

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// portSetting is a flag, a variable or a key of a configuration file whose value is a port of this machine.
type portSetting struct {
	name   string
	number int
	// address is what comes before the number, such as "0.0.0.0:" or "http://localhost:".
	address string
}

var (
	portSettingForm = regexp.MustCompile(`([\w.-]+)"?[ \t]*[=:][ \t]*["']?` +
		`((?:\w+://)?(?:0\.0\.0\.0|127\.0\.0\.1|localhost|\[::1?\]|\$\(\w*IP\))?:)?(\d{2,5})\b`)
	listenerName = regexp.MustCompile(`(?i)bind|listen|^-*(webhook|metrics|health|probe|pprof)[-_a-z]*(port|addr|address)$`)
)

// listens reports whether the name alone shows that the program listens there.
func (s portSetting) listens() bool { return listenerName.MatchString(s.name) && !s.calls() }

func (s portSetting) calls() bool { return strings.Contains(s.address, "://") }

// portRewriter returns what takes the place of a setting's number.
type portRewriter func(portSetting) string

// container rewrites the settings of a container's command line and variables.
func (r portRewriter) container(c object) {
	for _, key := range []string{"command", "args"} {
		words, _ := c[key].(list)
		flag := ""
		for i := range words {
			word, isText := words[i].(string)
			if isText {
				words[i] = r.text(flag, word)
			}
			flag = ""
			if strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				flag = word
			}
		}
	}
	for _, v := range mapsAt(c, "env") {
		if value, isText := v["value"].(string); isText {
			v["value"] = r.text(textAt(v, "name"), value)
		}
	}
}

func (r portRewriter) configMap(t *template) {
	data, _ := t.fields["data"].(object)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if value, isText := data[key].(string); isText {
			data[key] = r.text(key, value)
		}
	}
}

// text rewrites a value, which may itself hold settings.
func (r portRewriter) text(name, value string) string {
	rewritten := portSettingForm.ReplaceAllStringFunc(name+"="+value, func(found string) string {
		parts := portSettingForm.FindStringSubmatch(found)
		s := portSetting{name: parts[1], address: parts[2]}
		s.number, _ = strconv.Atoi(parts[3])
		lower := strings.ToLower(s.name)
		// A Service's port stays when the pod's moves.
		if strings.Contains(lower, "service") || s.address == "" && !strings.HasSuffix(lower, "port") || strconv.Itoa(s.number) != parts[3] {
			return found
		}
		return strings.TrimSuffix(found, parts[3]) + r(s)
	})
	return strings.TrimPrefix(rewritten, name+"=")
}
