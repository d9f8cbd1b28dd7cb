package testenv

import "testing"

// Slow skips, under -short, a test that waits on real processes or takes many seconds.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}
