package server_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/wire"
)

var kills = flag.Int("kills", 3, "how many times every server is killed under load")

// writers create nodes through every server, and remember each that was acknowledged.
type writers struct {
	mu    sync.Mutex
	acked []string
}

// run writes until the connections break.
func (w *writers) run(e ensemble) (wait func()) {
	var running sync.WaitGroup
	for _, n := range e {
		c := n.connect()
		for range 4 {
			running.Go(func() {
				for {
					reply, err := c.Do(context.Background(), create("/w", wire.PersistentSequential))
					if err != nil {
						return
					}
					w.mu.Lock()
					w.acked = append(w.acked, strings.TrimPrefix(reply.Path, "/"))
					w.mu.Unlock()
				}
			})
		}
	}
	return running.Wait
}

func (w *writers) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.acked)
}

// lostIn writes under load, strikes, starts the ensemble again and counts the acknowledged writes that a server lacks.
func (w *writers) lostIn(e ensemble, strike func()) (lost int) {
	before, wait := w.count(), w.run(e)
	eventually(e[0].t, "writes flow", func() bool { return w.count() > before+300 })
	strike()
	wait()
	e.start()
	for _, n := range e {
		c := n.connect()
		names := c.ok(wire.Request{Op: wire.OpGetChildren, Path: "/"}).Children
		slices.Sort(names)
		for _, name := range w.acked {
			if _, found := slices.BinarySearch(names, name); !found {
				lost++
			}
		}
	}
	return lost
}

func TestKillingEveryServerLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	e, w := launch(t, setup{voters: 3, config: "snapCount=500"}), new(writers)
	for round := range *kills {
		lost := w.lostIn(e, func() {
			for _, n := range e {
				check(t, n.cmd.Process.Kill())
			}
			for _, n := range e {
				n.kill()
			}
		})
		if lost > 0 {
			t.Fatalf("kill %d lost %d writes", round+1, lost)
		}
	}
	t.Logf("%d kills of all three servers lost none of %d acknowledged writes", *kills, w.count())
}

func (e ensemble) losePower() {
	for _, n := range e {
		if answer := n.tell("power-loss"); !strings.HasPrefix(answer, "ok dropped_bytes=") {
			n.t.Fatalf("power-loss gave %q", answer)
		}
	}
	for _, n := range e {
		check(n.t, n.cmd.Wait())
	}
}

func TestPowerLossDropsOnlyWhatWasNotSynced(t *testing.T) {
	t.Parallel()
	e := launch(t, setup{voters: 3})
	if lost := new(writers).lostIn(e, e.losePower); lost > 0 {
		t.Errorf("the correct server lost %d writes", lost)
	}
	e = launch(t, setup{voters: 3, config: "forceSync=no"})
	if lost := new(writers).lostIn(e, e.losePower); lost == 0 {
		t.Error("servers that never sync lost nothing")
	}
}

// stallSyncs holds n's syncs until it is told "slow-sync 0s".
func (n *node) stallSyncs() (awaitStalled func()) {
	before := n.tell("status")
	n.tell("slow-sync 1h")
	return func() {
		eventually(n.t, "a sync is held", func() bool { return strings.Fields(n.tell("status"))[1] != strings.Fields(before)[1] })
	}
}

func TestNoWriteIsAcknowledgedBeforeAQuorumHasSynced(t *testing.T) {
	t.Parallel()
	for _, bug := range []string{"", "ack-before-quorum"} {
		e := launch(t, setup{voters: 3, bug: bug})
		leader, followers := e.leader(), e.inMode("follower")
		writer, reader := leader.connect(), leader.connect()
		stalled := []func(){followers[0].stallSyncs(), followers[1].stallSyncs()}
		call := writer.Send(create("/a", wire.Persistent))
		for _, await := range stalled {
			await()
		}
		if bug != "" {
			// This shows that the arrangement does let a hasty server through.
			reply, err := call.Wait(bounded(t))
			must(t, reply, err)
			continue
		}
		// The write is on the leader's disk and in both followers' hands, and reads go on.
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		if _, err := call.Wait(ctx); err == nil {
			t.Fatal("the write was acknowledged with one sync of three")
		}
		cancel()
		reader.want(wire.NoNode, get("/a"))

		followers[0].tell("slow-sync 0s")
		if reply, err := call.Wait(bounded(t)); err != nil || reply.Err != wire.OK {
			t.Fatalf("with two syncs of three the write gave %v, %v", reply.Err, err)
		}
	}
}

func TestFullDiskStopsTheServerAndLosesNothing(t *testing.T) {
	t.Parallel()
	e := launch(t, setup{voters: 1})
	n, c := e[0], e[0].connect()
	c.ok(create("/kept", wire.Persistent))
	n.tell("disk-full on")
	if _, err := c.Do(bounded(t), create("/refused", wire.Persistent)); err == nil {
		t.Error("a write to a full disk was answered")
	}
	if err := n.cmd.Wait(); err == nil || !strings.Contains(n.log(), n.path("zkchaos", "log.0")+": no space left on device") {
		t.Errorf("the server ended with %v, and did not name the file", err)
	}
	e.start()
	n.connect().ok(get("/kept"))
}

func TestServerCatchesUp(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		missed int
		wipe   bool
		by     string
	}{"a little behind": {5, false, "diff"}, "far behind": {120, false, "snapshot"}, "wiped": {0, true, "snapshot"}} {
		t.Run(name, func(t *testing.T) {
			e := launch(t, setup{voters: 3, config: "snapCount=50"})
			c, follower := e.leader().connect(), e.inMode("follower")[0]
			c.ok(create("/a", wire.Ephemeral))
			follower.stop()
			for i := range test.missed {
				c.ok(set("/a", fmt.Append(nil, i)))
			}
			if test.wipe {
				check(t, os.RemoveAll(follower.path("zkchaos")))
			}
			check(t, os.Remove(follower.path("log")))
			follower.start()
			if got, want := follower.connect().ok(get("/a")).Stat, c.ok(get("/a")).Stat; got != want {
				t.Errorf("the follower has %+v, want %+v", got, want)
			}
			if !strings.Contains(follower.log(), "by="+test.by) {
				t.Errorf("it did not catch up by %s", test.by)
			}
		})
	}
}

func TestAutopurgeKeepsThreeSnapshotsApartFromTheirLogs(t *testing.T) {
	t.Parallel()
	logDir := t.TempDir()
	e := launch(t, setup{voters: 1, config: "snapCount=5\nautopurge.purgeInterval=1\ndataLogDir=" + logDir})
	c := e[0].connect()
	for i := range 40 {
		c.ok(create(fmt.Sprint("/n", i), wire.Persistent))
	}
	e[0].stop()
	for _, pattern := range []string{e[0].path("zkchaos", "snapshot.*"), filepath.Join(logDir, "zkchaos", "log.*")} {
		if files, _ := filepath.Glob(pattern); len(files) != 3 {
			t.Errorf("%s matches %v, want three", pattern, files)
		}
	}
	e.start()
	e[0].connect().ok(get("/n39"))
}
