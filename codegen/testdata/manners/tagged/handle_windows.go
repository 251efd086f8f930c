package tagged

//tickwire:component name=Window
type Handle struct {
	Value uintptr `net:"sync"`
}
