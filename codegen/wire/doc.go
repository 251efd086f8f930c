// Package wire is the run-time half of tickwire-gen: the bounded encoders and decoders that
// generated code calls. Games seldom use it directly.
//
// Users commit generated code, so every function here keeps its signature and its bytes in later
// releases. A new way of encoding gets a new function.
//
// # Format
//
// Every Go value becomes exactly one MessagePack value:
//
//	bool, integers   the shortest form that holds the value
//	floats           the shortest of integer, float 32 and float 64 that is exact
//	quantised float  the count of steps; a float if it is NaN, infinite or past MaxSteps
//	string           str
//	[]byte, [N]byte  bin
//	slice, array     array
//	struct           an array of its fields, in order
//	map              map, with the entries sorted by their encodings
//	pointer          nil or the value; a value that can itself be nil goes in an array of one
//	ecs.Entity       nil or [index, generation]
//	time.Time        the timestamp extension
//
// The encoding is canonical: equal values give equal bytes. There is one NaN and one zero, and a
// nil collection is an empty one. Replication relies on this to find changes by comparing bytes.
//
// # Errors
//
// A [Writer] or [Reader] keeps its first error, so code encodes or decodes a whole value and
// then checks Err once. No input makes a Reader panic, or allocate out of proportion to its size.
//
// A Writer or Reader belongs to one goroutine at a time. Keep one and Reset it: it holds the
// scratch space that makes a steady stream of values free of allocation.
package wire
