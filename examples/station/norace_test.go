//go:build !race

package main

// These tests mostly wait on the real clock, so more can run at once than there are cores.
const testsPerCore = 4
