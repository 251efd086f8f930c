// Package refused has slips that the generator would refuse.
package refused

//tickwire:component ownr // want `Role: unknown option "ownr"; did you mean "owner"`
type Role struct {
	Traitor bool `net:"snyc"` // want `Role.Traitor: unknown option "snyc"`
}
