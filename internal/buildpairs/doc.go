// Package buildpairs has the tests that play one build of a game against another. Some make random builds as
// they run. The others use packages one and two, which are two generated releases of one small game.
package buildpairs
