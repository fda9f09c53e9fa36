// Package faults has only tests: of whole nodes, while their stores are lost,
// frozen, rolled back and restored, and while they are themselves killed.
package faults
