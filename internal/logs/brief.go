package logs

import (
	"slices"
	"strings"
)

// Subject is the reconciled object, after its kind if that is known.
func (e Entry) Subject() string {
	if e.Object == "" {
		return ""
	}
	_, kind := e.Kind()
	return strings.TrimSpace(kind + " " + e.Object)
}

var (
	// routineKeys say where an entry comes from, or repeat on every line of a reconcile.
	routineKeys = []string{
		"logger", "caller", "stacktrace", "errorVerbose", "panicGoValue", "reconcileID",
		"controllerGroup", "controllerKind", "reconciler group", "reconciler kind",
	}
	objectKeys = []string{"controller", "namespace", "name", "object", "objectRef", "objectName", "objectReference"}
	causeKeys  = []string{"error", "err", "panic"}
)

// Brief returns what a short line shows beside the Subject: the message with its error, and the fields that add something.
func (e Entry) Brief() (message string, fields []Field) {
	message = e.Message
	_, kind := e.Kind()
	for _, field := range e.Fields {
		// A key that comes again with another value is the caller's own, such as the name of a child.
		namesObject := e.Object != "" && field.Value == e.Field(field.Key) && (slices.Contains(objectKeys, field.Key) || field.Key == kind)
		switch {
		case namesObject, slices.Contains(routineKeys, field.Key):
		case slices.Contains(causeKeys, field.Key) && field.Value != "<":
			message += ": " + field.Value
		default:
			fields = append(fields, field)
		}
	}
	return message, fields
}
