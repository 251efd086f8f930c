//go:build !windows

package tagged

//tickwire:component name=Window
type Handle struct {
	Value int32 `net:"sync"`
}
