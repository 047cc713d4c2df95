//go:build !linux && !darwin

package folder

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }
