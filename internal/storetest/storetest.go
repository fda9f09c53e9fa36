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
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

const (
	// settleTimeout outlasts the 30 seconds for which a sentinel does nothing
	// after a busy machine has stalled it.
	settleTimeout  = 90 * time.Second
	settleInterval = 20 * time.Millisecond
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

// Eventually repeats check until it passes. Its patience is for a busy machine,
// and runs out only on a hang.
func Eventually(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, settleTimeout, settleInterval)
}
