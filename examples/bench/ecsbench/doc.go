// Package ecsbench measures the basic operations of package ecs through its
// public API, with change tracking on.
//
// Times are given in units: one unit is one iteration of pos += vel over two
// plain slices. The unit is measured beside every sample, so a figure holds on
// a machine whose speed varies, and can be set against another library's.
package ecsbench
