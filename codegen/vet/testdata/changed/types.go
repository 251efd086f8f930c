// Package changed has types that were edited after its code was generated, so that it does not compile. Do not generate it again.
package changed

//tickwire:component
type Card struct { // want `^Card: the generated code is older than the field PIN; run go generate$`
	PIN int `net:"sync,owner"`
}

//tickwire:component
type Gun struct { // want `Gun: the generated code is older than the field Heat`
	Ammo int `net:"sync"`
	Heat int `net:"sync"`
}

//tickwire:component
type Note struct { // want `Note: the generated code is older than the type`
	Text string `net:"sync"`
	Read bool
}

//tickwire:event toserver
type Say struct { // want `Say: the generated code is older than the type's fields`
	Text string `net:"max=16"`
}
