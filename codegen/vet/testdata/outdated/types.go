// Package outdated was edited after its code was generated, in ways that still compile. Do not generate it again.
package outdated

//tickwire:component owner
type Role struct { // want `^Role: the generated code is older than the directive, which adds owner; run go generate$`
	Traitor bool `net:"sync"`
}

//tickwire:event toclient
type Kick struct{ Reason string } // want `Kick: .* drops toserver`

type Retired struct{} // want `Retired: the generated code registers this component, which has no directive`

//tickwire:component
type Fresh struct{} // want `Fresh: the generated code does not register this component`

//tickwire:component
type Paint struct { // want `Paint: the generated code is older than the field Tint`
	Tint Colour `net:"sync"`
}

type Colour struct{ R, G, B uint8 }

func (Colour) MarshalBinary() ([]byte, error) { return nil, nil }
func (*Colour) UnmarshalBinary([]byte) error  { return nil }

//tickwire:component save
//tickwire:ignore generated it is generated in the next commit
type Excused struct{}

//tickwire:input
type Unchanged struct{ Fire bool }
