// Package missing has never been generated.
package missing

//tickwire:component
type Door struct { // want `Door: the generated code does not register this component; run go generate`
	Open bool `net:"sync"`
}
