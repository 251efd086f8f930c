//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

//go:noescape
func hint(p unsafe.Pointer)

// hintLines is hint for some cache lines in a row, and at least one. One call costs more than several hints do.
//
//go:noescape
func hintLines(p unsafe.Pointer, lines uintptr)
