//go:build !(amd64 || arm64) || purego

package prefetch

import "unsafe"

func hint(unsafe.Pointer) {}

func hintLines(unsafe.Pointer, uintptr) {}
