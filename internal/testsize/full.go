//go:build tickwire_ci

package testsize

const isFull = true
