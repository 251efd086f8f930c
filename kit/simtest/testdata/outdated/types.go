// Package outdated has a directive that gained owner after its code was generated. Do not generate it again.
package outdated

// Role is a secret.
//
//tickwire:component owner
type Role struct {
	Traitor bool `net:"sync"`
}
