package slowsync

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestASyncWaitsUntilTheDelayIsLifted(t *testing.T) {
	testenv.Need(t, testenv.Shell)
	var disk Disk
	_, _ = disk.SetDelay(time.Hour)
	ended := make(chan error, 1)
	cmd := exec.CommandContext(t.Context(), "dd", "if=/dev/zero", "count=1", "conv=fsync", "of="+filepath.Join(t.TempDir(), "file"))
	if err := disk.Start(func() (func(), error) { return func() { ended <- cmd.Wait() }, cmd.Start() }); err != nil {
		t.Fatal(err)
	}
	for waiting := false; !waiting; {
		select {
		case err := <-ended:
			_, unable := disk.SetDelay(0)
			t.Fatalf("the program ended (%v) while its sync should wait: %v", err, unable)
		case <-time.After(20 * time.Millisecond):
		}
		disk.mu.Lock()
		waiting = disk.slowed > 0
		disk.mu.Unlock()
	}
	if slowed, err := disk.SetDelay(0); slowed != 1 || err != nil {
		t.Errorf("%d syncs waited (%v), want 1", slowed, err)
	}
	if err := <-ended; err != nil {
		t.Errorf("the sync failed: %v", err)
	}
}
