//go:build !tickwire_debug

package debug

// Enabled is set in a build with the tag tickwire_debug.
const Enabled = false
