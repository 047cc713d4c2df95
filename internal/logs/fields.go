package logs

import (
	"encoding/json"
	"strings"
)

// jsonFields keeps the order of an object's keys, and keys that repeat.
func jsonFields(text string) (fields []Field, ok bool) {
	if !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	_, _ = decoder.Token() // the brace
	for decoder.More() {
		token, _ := decoder.Token()
		key, isKey := token.(string)
		var raw json.RawMessage
		if !isKey || decoder.Decode(&raw) != nil {
			return nil, false
		}
		value := string(raw)
		if raw[0] == '"' {
			_ = json.Unmarshal(raw, &value)
		}
		fields = append(fields, Field{key, value})
	}
	return fields, true
}

// pairs reads key=value pairs, whose values are bare, quoted or, from klog, JSON.
func pairs(text string) (fields []Field, ok bool) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeft(text, " ") {
		key, rest, found := strings.Cut(text, "=")
		if !found || key == "" || strings.Contains(key, " ") {
			return nil, false
		}
		var value string
		value, text = pairValue(rest)
		fields = append(fields, Field{key, value})
	}
	return fields, true
}

func pairValue(text string) (value, rest string) {
	if value, rest, ok := quoted(text); ok {
		return value, rest
	}
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		var raw json.RawMessage
		if json.NewDecoder(strings.NewReader(text)).Decode(&raw) == nil {
			return string(raw), text[len(raw):]
		}
	}
	value, rest, _ = strings.Cut(text, " ")
	return value, rest
}
