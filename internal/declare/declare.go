// Package declare ties a declaration to its place in the user's AppHost.
package declare

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
)

// Module is this module's path.
const Module = "github.com/operatorhost/operatorhost"

// Version is set when the apphost program is linked by make.
var Version string

// DirVariable is how the apphost program tells an AppHost where its folder is.
const DirVariable = "APPHOST_DIR"

// Site is a place in the user's source.
type Site struct {
	File string
	Line int
}

// Caller returns the nearest caller that is not part of this library.
func Caller() Site {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for {
		f, more := frames.Next()
		ours := strings.HasPrefix(f.Function, Module+"/") &&
			!strings.HasPrefix(f.Function, Module+"/samples/") &&
			!strings.HasSuffix(f.File, "_test.go")
		if !ours {
			if strings.HasPrefix(f.Function, "runtime.") || strings.Contains(f.File, "cmd/apphost/") {
				// The implicit AppHost has no source that the user could look at.
				return Site{}
			}
			return Site{File: f.File, Line: f.Line}
		}
		if !more {
			return Site{}
		}
	}
}

func (s Site) String() string {
	return fmt.Sprintf("%s:%d", filepath.Base(s.File), s.Line)
}

// Errorf describes a mistake made at the site.
func (s Site) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if s.File == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s, err)
}
