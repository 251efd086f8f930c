// Package guide holds three small features, each a file with its types and systems, and an Example that plays it.
// They follow the cases in Robust Toolbox's networking guide:
//
//   - [IDCard] has a generated state;
//   - [AmbientSound] has a manual state, and a [Vent] switches it off;
//   - [AdminHelp] is a network event that the server checks, corrects and relays.
//
// The Examples run on kit/simtest, so they open no socket and never sleep.
package guide

//go:generate go tool tickwire-gen
