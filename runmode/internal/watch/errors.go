package watch

import (
	"errors"
	"fmt"
	"syscall"
)

func atLimit(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func explain(what string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("cannot watch %s, as the limit on inotify watches is reached: "+
			"raise it with \"sudo sysctl fs.inotify.max_user_watches=524288\", or pass --no-watch", what)
	case atLimit(err):
		return fmt.Errorf("cannot watch %s, as the limit on open files or inotify instances is reached: "+
			"raise it with \"ulimit -n\" or, on Linux, "+
			"\"sudo sysctl fs.inotify.max_user_instances=512\", or pass --no-watch", what)
	}
	return fmt.Errorf("cannot watch %s: %w: pass --no-watch to run without reloading", what, err)
}
