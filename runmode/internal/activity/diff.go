package activity

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
)

// bookkeeping is the metadata that the server sets, or that an entry shows anyway.
var bookkeeping = []string{
	"name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "deletionGracePeriodSeconds",
}

// content is what a diff compares. A nil snapshot has none.
func (s *snapshot) content() map[string]any {
	if s == nil {
		return map[string]any{}
	}
	fields := s.fields()
	delete(fields, "apiVersion")
	delete(fields, "kind")
	metadata, _ := fields["metadata"].(map[string]any)
	for _, name := range bookkeeping {
		delete(metadata, name)
	}
	return fields
}

// diff returns the fields in which two decoded values differ. Values are whole, as they must be masked before they are shortened.
func diff(path string, from, to any) (changes []control.Change) {
	fromMap, wasMap := from.(map[string]any)
	toMap, isMap := to.(map[string]any)
	if (wasMap || from == nil) && (isMap || to == nil) {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(fromMap)), maps.Keys(toMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			changes = append(changes, diff(FieldPath(path, key), fromMap[key], toMap[key])...)
		}
		return changes
	}
	if reflect.DeepEqual(from, to) {
		return nil
	}
	fromList, wasList := from.([]any)
	toList, isList := to.([]any)
	if wasList && isList {
		return diffLists(path, fromList, toList)
	}
	return []control.Change{{Path: path, From: show(from), To: show(to)}}
}

// FieldPath adds a key to a path, as a diff writes it.
func FieldPath(path, key string) string {
	if strings.ContainsAny(key, "./ ") {
		return fmt.Sprintf("%s[%q]", path, key)
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

// diffLists pairs items by their name or type, if each has its own, and otherwise by their place.
func diffLists(path string, from, to []any) (changes []control.Change) {
	for _, key := range []string{"name", "type"} {
		fromNames, toNames := NamesOf(from, key), NamesOf(to, key)
		if len(fromNames) != len(from) || len(toNames) != len(to) {
			continue
		}
		for i, name := range toNames {
			changes = append(changes, diffItems(fmt.Sprintf("%s[%s]", path, name), item(from, slices.Index(fromNames, name)), to[i])...)
		}
		for i, name := range fromNames {
			if !slices.Contains(toNames, name) {
				changes = append(changes, diffItems(fmt.Sprintf("%s[%s]", path, name), from[i], nil)...)
			}
		}
		if len(changes) == 0 {
			return []control.Change{{Path: path + " (order)", From: show(fromNames), To: show(toNames)}}
		}
		return changes
	}
	for i := range max(len(from), len(to)) {
		changes = append(changes, diffItems(fmt.Sprintf("%s[%d]", path, i), item(from, i), item(to, i))...)
	}
	return changes
}

// diffItems shows an item that came or went as one change.
func diffItems(path string, from, to any) []control.Change {
	if (from == nil) != (to == nil) {
		return []control.Change{{Path: path, From: show(from), To: show(to)}}
	}
	return diff(path, from, to)
}

// NamesOf returns the value of a key in each item. It stops at the first item that has no name of its own.
func NamesOf(items []any, key string) (names []string) {
	for _, item := range items {
		fields, _ := item.(map[string]any)
		name, _ := fields[key].(string)
		if name == "" || slices.Contains(names, name) {
			break
		}
		names = append(names, name)
	}
	return names
}

func item(items []any, i int) any {
	if i < 0 || i >= len(items) {
		return nil
	}
	return items[i]
}

func show(value any) string {
	if value == nil {
		return ""
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return MaskDigests(strings.TrimSpace(text.String()))
}

// MaskDigests makes the text of a concealed value fit to be shown.
func MaskDigests(text string) string { return digests.ReplaceAllLiteralString(text, event.Mask) }
