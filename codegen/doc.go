// Package codegen is the generator behind the tickwire-gen command. It finds the types that are
// marked with //tickwire: directives and writes their state structs, their codecs and a Register
// function. docs/generator.md is the manual for the directives, the field options and the types.
//
// [Generate] runs in a straight line:
//
//   - scan each package's files for directives and for the names in use (scan.go);
//   - load the types, with the old output hidden so that it cannot get in the way (load.go);
//   - work out how each type is laid out on the wire (layout.go);
//   - collect every [Refusal] (declare.go, check.go);
//   - emit the code (emit*.go).
//
// It changes nothing on disk: the caller compares or writes the [Output] files that it returns.
// Calls are independent, and may run on several goroutines at once.
package codegen
