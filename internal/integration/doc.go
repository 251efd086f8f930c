// Package integration holds no code. Its folders test Tickwire against other people's programs,
// one subject to a folder.
//
// It is a module of its own, so that the libraries which only these tests need stay out of the
// module graph of every game.
package integration
