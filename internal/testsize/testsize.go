// Package testsize lets a test do a little by default, and all of its work with the build tag tickwire_ci:
//
//	go test -tags tickwire_ci work
//
// The same tag adds the tests that spend their time in the go command.
package testsize

// Choose returns full in a build with the tag tickwire_ci, and quick in any other.
func Choose[T any](quick, full T) T {
	if isFull {
		return full
	}
	return quick
}
