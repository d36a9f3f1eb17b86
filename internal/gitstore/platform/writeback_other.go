//go:build !linux

package platform

import "os"

// StartFlush does nothing: only Linux has asynchronous writeback of one file.
func StartFlush(*os.File) {}
