// Package logs parses the lines of common Go loggers, joins a stack to its entry, and filters entries for any view.
package logs

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Entry is a line taken apart. One in no known format has only a Message.
type Entry struct {
	// Level is debug, info, warn or error.
	Level   string `json:"level,omitempty"`
	Message string `json:"message"`
	// Object is what was being reconciled, as namespace/name or name.
	Object string  `json:"object,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// Field is a key and its value.
type Field struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

var (
	colours     = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	klogHeader  = regexp.MustCompile(`^([IWEF])\d{4} [\d:.]+ +\d+ ([^ \]]+)\] ?`)
	slogDefault = regexp.MustCompile(`^\d{4}/\d\d/\d\d [\d:.]+ (DEBUG|INFO|WARN|ERROR)\S* `)
	firstPair   = regexp.MustCompile(` [\w.-]+=`)
	caller      = regexp.MustCompile(`\.go:\d+$`)
)

// Parse understands zap (console and JSON), slog (text, JSON and its default) and klog.
func Parse(text string) Entry {
	entry := parse(text)
	if _, panicked := entry.Panic(); panicked {
		entry.Level = "error"
	}
	return entry
}

func parse(text string) Entry {
	if strings.Contains(text, "\x1b") {
		text = colours.ReplaceAllString(text, "")
	}
	for _, format := range []func(string) (Entry, bool){parseJSON, parseKlog, parseZapConsole, parseSlogText, parseSlogDefault} {
		if entry, ok := format(text); ok {
			entry.Object = entry.object()
			return entry
		}
	}
	return Entry{Message: text}
}

func parseJSON(text string) (Entry, bool) {
	fields, ok := jsonFields(text)
	if !ok {
		return Entry{}, false
	}
	return fromFields(fields)
}

func parseSlogText(text string) (Entry, bool) {
	fields, ok := pairs(text)
	if !ok {
		return Entry{}, false
	}
	return fromFields(fields)
}

func fromFields(fields []Field) (entry Entry, ok bool) {
	for _, field := range fields {
		switch {
		case !ok && (field.Key == "msg" || field.Key == "message"):
			entry.Message, ok = field.Value, true
		case entry.Level == "" && (field.Key == "level" || field.Key == "severity") && level(field.Value) != "":
			entry.Level = level(field.Value)
		case field.Key != "ts" && field.Key != "time":
			entry.Fields = append(entry.Fields, field)
		}
	}
	return entry, ok
}

func parseSlogDefault(text string) (Entry, bool) {
	header := slogDefault.FindStringSubmatch(text)
	if header == nil {
		return Entry{}, false
	}
	entry := Entry{Level: level(header[1]), Message: text[len(header[0]):]}
	if at := firstPair.FindStringIndex(entry.Message); at != nil {
		if fields, ok := pairs(entry.Message[at[0]:]); ok {
			entry.Message, entry.Fields = entry.Message[:at[0]], fields
		}
	}
	return entry, true
}

func parseKlog(text string) (Entry, bool) {
	header := klogHeader.FindStringSubmatch(text)
	if header == nil {
		return Entry{}, false
	}
	entry := Entry{Level: level(header[1]), Message: text[len(header[0]):]}
	if message, rest, ok := quoted(entry.Message); ok {
		if fields, ok := pairs(rest); ok {
			entry.Message, entry.Fields = message, fields
		}
	}
	entry.Fields = append(entry.Fields, Field{"caller", header[2]})
	return entry, true
}

// parseZapConsole reads time, level, [logger], [caller], message and [fields], with tabs between.
func parseZapConsole(text string) (Entry, bool) {
	parts := strings.Split(text, "\t")
	if len(parts) < 3 || len(parts[1]) < 2 || level(parts[1]) == "" {
		return Entry{}, false
	}
	entry := Entry{Level: level(parts[1])}
	parts = parts[2:]
	if fields, ok := jsonFields(parts[len(parts)-1]); ok && len(parts) > 1 {
		entry.Fields, parts = fields, parts[:len(parts)-1]
	}
	for range 2 {
		if len(parts) > 1 && !strings.Contains(parts[0], " ") {
			key := "logger"
			if caller.MatchString(parts[0]) {
				key = "caller"
			}
			entry.Fields, parts = append(entry.Fields, Field{key, parts[0]}), parts[1:]
		}
	}
	entry.Message = strings.Join(parts, "\t")
	return entry, true
}

func level(name string) string {
	name = strings.ToLower(name)
	// slog writes levels between its own as INFO+2.
	if i := strings.IndexAny(name, "+-("); i > 0 {
		name = name[:i]
	}
	switch name {
	case "debug", "trace", "level": // zap writes logr's V(2) as Level(-2)
		return "debug"
	case "i", "info":
		return "info"
	case "w", "warn", "warning":
		return "warn"
	case "e", "f", "error", "dpanic", "panic", "fatal":
		return "error"
	}
	return ""
}

// Field returns the first value of a key, or "".
func (e Entry) Field(key string) string {
	if i := slices.IndexFunc(e.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
		return e.Fields[i].Value
	}
	return ""
}

// object follows controller-runtime's keys, then those of client-go's controllers.
func (e Entry) object() string {
	ref := struct{ Namespace, Name string }{e.Field("namespace"), e.Field("name")}
	if ref.Name == "" || ref.Namespace == "" && e.Field("controller") == "" {
		named := cmp.Or(e.Field("object"), e.Field("objectRef"), e.Field("objectName"), e.Field("objectReference"))
		if json.Unmarshal([]byte(named), &ref) != nil {
			return named
		}
	}
	return strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/")
}

func quoted(text string) (value, rest string, ok bool) {
	prefix, err := strconv.QuotedPrefix(text)
	if err != nil || text[0] != '"' {
		return "", text, false
	}
	value, err = strconv.Unquote(prefix)
	return value, text[len(prefix):], err == nil
}
