package events

import "unsafe"

// typeKey identifies a type within this process.
type typeKey unsafe.Pointer

// keyOf returns the key of E, given a *E. It is the interface's first word, the
// address of the type's descriptor. A map finds a pointer several times faster
// than it finds the interface itself.
func keyOf(pointer any) typeKey { return *(*typeKey)(unsafe.Pointer(&pointer)) }
