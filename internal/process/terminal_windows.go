package process

import "os"

// MayRead is always true, as Windows has no background jobs.
func MayRead(*os.File) bool { return true }
