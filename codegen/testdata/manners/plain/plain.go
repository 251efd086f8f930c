// Package plain has no directives, and gets no output.
package plain
