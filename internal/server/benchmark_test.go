package server_test

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/wire"
)

var (
	warmUp = flag.Duration("warm-up", 8*time.Second, "how long the benchmark runs each load before it measures")
	window = flag.Duration("window", 2*time.Second, "how long each of the benchmark's measurements lasts")
)

const (
	concurrency = 32
	valueSize   = 100
	rounds      = 5
)

// BenchmarkBesideApache runs three nodes of ours and three of Apache's, and
// reports ours as a multiple of Apache's. The two take turns, so that both meet
// the same noise, and each figure is the median of five.
func BenchmarkBesideApache(b *testing.B) {
	setups := [2]setup{{voters: 3}, {voters: 3, apache: true}}
	compare := func(name, unit string, measure func(side int) float64) {
		var samples [2][]float64
		for i := range 2 * rounds {
			samples[i%2] = append(samples[i%2], measure(i%2))
		}
		ours, apache := median(samples[0]), median(samples[1])
		b.Logf("%-22s ours %9.1f, Apache %9.1f %-4s ratio %.3f", name, ours, apache, unit, ours/apache)
		b.ReportMetric(ours/apache, name+"-ratio")
	}
	compare("launch", "ms", func(side int) float64 { return timeToFirstWrite(b, setups[side]) })

	ensembles := [2]ensemble{launch(b, setups[0]), launch(b, setups[1])}
	value := make([]byte, valueSize)
	for _, connections := range []int{3, concurrency} {
		loads := [2]load{newLoad(ensembles[0], connections), newLoad(ensembles[1], connections)}
		for _, kind := range []struct {
			name    string
			request func(string) wire.Request
		}{{"writes", func(path string) wire.Request { return set(path, value) }}, {"reads", get}} {
			for _, l := range loads {
				l.rate(b, kind.request, *warmUp)
			}
			compare(fmt.Sprintf("%s-%d-sessions", kind.name, connections), "/s", func(side int) float64 {
				return loads[side].rate(b, kind.request, *window)
			})
		}
	}
	compare("memory", "MiB", func(side int) float64 { return residentMiB(b, ensembles[side]) })
	b.ReportMetric(0, "ns/op")
}

func median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func timeToFirstWrite(b *testing.B, s setup) float64 {
	e := prepare(b, s)
	start := time.Now()
	for _, n := range e {
		n.start()
		defer n.stop()
	}
	eventually(b, "a write succeeds", func() bool {
		// A connection made while Apache starts may never be answered.
		ctx, cancel := context.WithTimeout(b.Context(), 500*time.Millisecond)
		defer cancel()
		c, err := wire.Dial(ctx, e[0].address, wire.ConnectRequest{TimeoutMs: 4000})
		if err != nil {
			return false
		}
		defer c.Close()
		reply, err := c.Do(ctx, create("/first", wire.PersistentSequential))
		return err == nil && reply.Err == wire.OK
	})
	return time.Since(start).Seconds() * 1000
}

// residentMiB returns the mean over the servers.
func residentMiB(b *testing.B, e ensemble) (mean float64) {
	for _, n := range e {
		out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(n.cmd.Process.Pid)).Output()
		check(b, err)
		kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		mean += must(b, kib, err) / 1024 / float64(len(e))
	}
	return mean
}

// load is callers that each have one request in flight, on a node of their own.
type load []caller

type caller struct {
	client
	path string
}

func newLoad(e ensemble, connections int) (l load) {
	var clients []client
	for i := range connections {
		clients = append(clients, e[i%len(e)].connect())
	}
	for i := range concurrency {
		c := clients[i%connections]
		l = append(l, caller{c, c.ok(create("/load", wire.PersistentSequential)).Path})
	}
	return l
}

func (l load) rate(b *testing.B, request func(string) wire.Request, lasts time.Duration) float64 {
	var callers sync.WaitGroup
	var done atomic.Int64
	var over atomic.Bool
	start := time.Now()
	time.AfterFunc(lasts, func() { over.Store(true) })
	for _, c := range l {
		callers.Go(func() {
			for req := request(c.path); !over.Load(); done.Add(1) {
				if reply, err := c.Do(context.Background(), req); err != nil || reply.Err != wire.OK {
					b.Errorf("%v gave %v, %v", req.Op, reply.Err, err)
					return
				}
			}
		})
	}
	callers.Wait()
	return float64(done.Load()) / time.Since(start).Seconds()
}
