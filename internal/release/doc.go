// Package release holds no code, only the tests of Tickwire as a whole: that the tutorial works
// from outside the checkout by each way of getting the module, that imports run one way, and
// that every Go snippet in the manual compiles.
//
// The tutorial compiles the module and its libraries afresh, so it is tested only with the build tag tickwire_ci.
package release
