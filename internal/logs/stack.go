package logs

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Frame is one call in a stack.
type Frame struct {
	// Function has its package's path, and no arguments.
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

var (
	frameFile     = regexp.MustCompile(`^\s+(\S.*\.(?:go|s)):(\d+)(?: \+0x[0-9a-f]+)?(?: fp=.*)?$`)
	frameFunction = regexp.MustCompile(`^\s*(?:created by )?(panic|[\w./~%-]+\.(?:\(\*?[\w\[\].]+\)\.)?[\w\[\].·-]+)(?:\(.*\))?(?: in goroutine \d+)?$`)
	stackOther    = regexp.MustCompile(`^\s*(?:$|goroutine \d+ .*\[.*\]:$|\[signal |runtime stack:$|\.\.\.\d* ?\w* frames elided|>$)|^\s+panic: `)
)

// InStack reports whether a line is part of a stack, as Go, zap and klog print one after the entry that it belongs to.
// A blank line counts, so ask only while lines have followed an entry without a break.
func InStack(line string) bool {
	return frameFile.MatchString(line) || frameFunction.MatchString(line) || stackOther.MatchString(line)
}

// Frames returns the calls in the lines of a stack, innermost first. Of several goroutines it reads the first.
func Frames(stack string) (frames []Frame) {
	var function string
	for line := range strings.Lines(stack) {
		line = strings.TrimRight(line, "\r\n")
		if m := frameFile.FindStringSubmatch(line); m != nil && function != "" {
			number, _ := strconv.Atoi(m[2])
			frames, function = append(frames, Frame{Function: function, File: m[1], Line: number}), ""
		} else if m := frameFunction.FindStringSubmatch(line); m != nil {
			function = m[1]
		} else if len(frames) > 0 && strings.HasPrefix(strings.TrimSpace(line), "goroutine ") {
			break
		}
	}
	return frames
}

// panicMessage matches what the runtime, net/http, apimachinery and controller-runtime say of a panic.
var panicMessage = regexp.MustCompile(`^(?:panic: |fatal error: |Observed a panic(?: in [\w ]+)?(?:: |$)|` +
	`(?:\d{4}/\d\d/\d\d [\d:.]+ )?http2?: panic serving \S+ )`)

// Panic returns the value of the panic that the entry reports, if it reports one. Its
// stack is in the field "stacktrace" or, if that has no Frames, in the lines that follow.
func (e Entry) Panic() (value string, ok bool) {
	start := panicMessage.FindString(e.Message)
	if start == "" {
		return "", false
	}
	if value = e.Field("panic"); value == "" {
		value, _, _ = strings.Cut(e.Message[len(start):], "\n")
	}
	value, _, _ = strings.Cut(value, " [recovered")
	return value, true
}

var syncFailed = regexp.MustCompile(`(?i)sync|reconcil|requeu`)

// ReconcileError returns the error with which a reconcile of the entry's Object ended, if the entry reports one.
func (e Entry) ReconcileError() (text string, ok bool) {
	if e.Level != "error" || e.Object == "" {
		return "", false
	}
	// controller-runtime has one message for that. What else is logged during its reconciles may have been handled.
	if e.Message != "Reconciler error" && (e.Field("reconcileID") != "" || !syncFailed.MatchString(e.Message)) {
		return "", false
	}
	return cmp.Or(e.ErrorText(), e.Message), true
}

// ErrorText returns the error that was logged with the message, or "".
func (e Entry) ErrorText() string { return cmp.Or(e.Field("error"), e.Field("err")) }

// Kind returns the group and the kind of the entry's Object, which only controller-runtime logs.
func (e Entry) Kind() (group, kind string) {
	if kind := e.Field("reconciler kind"); kind != "" {
		return e.Field("reconciler group"), kind
	}
	return e.Field("controllerGroup"), e.Field("controllerKind")
}
