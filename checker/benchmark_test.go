package checker_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/zkchaos/zkchaos/checker"
	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive,staticcheck // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
)

// judgeVariable names a history for the test binary to judge, in a process whose
// peak memory is the checker's alone.
const judgeVariable = "ZKCHAOS_TEST_JUDGE"

func TestMain(m *testing.M) {
	name := os.Getenv(judgeVariable)
	if name == "" {
		m.Run()
		return
	}
	file, err := os.Open(name)
	if err != nil {
		panic(err)
	}
	judgement, err := checker.Judge(context.Background(), file)
	if err != nil {
		panic(err)
	}
	status, _ := os.ReadFile("/proc/self/status")
	fmt.Printf("%s %s", judgement.Trial.Verdict, status)
}

// writeCrowd saves a history of 50 clients with 1% unknown outcomes. A failing one
// has a stale write and a claim without a node every 100,000 operations.
func writeCrowd(b *testing.B, operations int, failing bool) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "history.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	crowd := NewCrowd(1, 50, 0.01)
	for crowd.Requests < operations {
		crowd.Work(crowd.Requests + 10_000)
		if liar := crowd.Client("c2"); failing && crowd.Requests%100_000 == 50_000 {
			crowd.Client(history.Probe).Set(Root+"/key0", "stale").Stat.Version -= 2
			liar.Return(liar.Invoke(history.Acquire, Root+"/lock0"), history.OK)
			liar.Lost()
		}
		crowd.Flush(out)
	}
	crowd.Disperse()
	crowd.Flush(out)
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

func judgeApart(b *testing.B, file string, want history.Verdict) (took time.Duration, peakMiB float64) {
	judge := exec.CommandContext(b.Context(), os.Args[0])
	judge.Env = append(os.Environ(), judgeVariable+"="+file)
	began := time.Now()
	said, err := judge.CombinedOutput()
	if err != nil || !strings.HasPrefix(string(said), string(want)) {
		b.Fatalf("want %s, got %v: %.200s", want, err, said)
	}
	took = time.Since(began)
	_, peak, _ := strings.Cut(string(said), "VmHWM:")
	_, _ = fmt.Sscan(peak, &peakMiB) // It stays 0 where there is no /proc.
	return took, peakMiB / 1024
}

// BenchmarkMillion times the judging of a million operations, reading included,
// beside a tenth of them.
func BenchmarkMillion(b *testing.B) {
	for _, verdict := range []history.Verdict{history.Pass, history.Violation} {
		b.Run(string(verdict), func(b *testing.B) {
			tenth, million := writeCrowd(b, 100_000, verdict != history.Pass), writeCrowd(b, 1_000_000, verdict != history.Pass)
			var short, long time.Duration
			var peak float64
			for b.Loop() {
				took, _ := judgeApart(b, tenth, verdict)
				short += took
				took, peak = judgeApart(b, million, verdict)
				long += took
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(long.Seconds()/float64(b.N), "s/million")
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(float64(long)/float64(short), "x-tenth")
		})
	}
}

// BenchmarkBesidePlainPorcupine gives both the same history of one key, from 50
// clients with 1% unknown outcomes. Plain porcupine is stopped at a limit, so where it
// has not finished, the ratio is a lower bound.
func BenchmarkBesidePlainPorcupine(b *testing.B) {
	const limit = 5 * time.Second
	for _, operations := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(operations), func(b *testing.B) {
			h := New("config", strings.Split("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWX", "")...)
			made := h.Tree.Stat(Path).Czxid
			model, ops := plainPorcupine(made, contend(h, rand.New(rand.NewPCG(1, 0)), operations, 0.01))
			file := h.Finish().Bytes()
			began := time.Now()
			finished := porcupine.CheckOperationsTimeout(model, ops, limit) == porcupine.Ok
			plain := time.Since(began)
			for b.Loop() {
				if trial := judge(b, file).Trial; trial.Verdict != history.Pass {
					b.Fatal(trial.Verdict)
				}
			}
			b.ReportMetric(float64(plain)*float64(b.N)/float64(b.Elapsed()), "x-faster")
			b.Logf("plain porcupine took %s, finished: %t", plain.Round(time.Millisecond), finished)
		})
	}
}
