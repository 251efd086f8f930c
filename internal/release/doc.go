// Package release holds no code, only the tests of Tickwire as a whole: that the tutorial works
// from outside the checkout by each way of getting the module, that imports run one way, and
// that every Go snippet in the manual compiles.
package release
