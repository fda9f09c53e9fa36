// Package storetest gives tests real PostgreSQL and Redis servers.
//
// Nothing here skips: a missing program fails the test and says how to install
// it. Whatever a test is given is its own, so tests may run in parallel, and is
// removed when the test ends. A package that calls Database needs
//
//	func TestMain(m *testing.M) { storetest.Main(m) }
package storetest

import (
	"fmt"
	"os"
	"testing"

	"go.uber.org/goleak"
)

// Main runs a package's tests, stops the server behind Database, and exits. A
// run that leaves goroutines behind fails, unless the options excuse them.
func Main(m *testing.M, options ...goleak.Option) {
	shared.managed = true
	code := m.Run()

	err := shared.stop()
	if err == nil && code == 0 { // A failed test often leaks, and the report would bury it.
		err = goleak.Find(options...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "storetest:", err)
		code = 1
	}
	os.Exit(code)
}
