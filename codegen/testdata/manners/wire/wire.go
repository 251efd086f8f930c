// Package wire has the name of a package that generated code imports.
package wire

type Gauge uint8
