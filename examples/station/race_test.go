//go:build race

package main

// Under the race detector a test keeps its core busy, and more at once would miss their deadlines.
const testsPerCore = 1
