package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/checker"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports"
)

const maxPage = 2_000_000

// synthesise writes a history in which clients take turns at five locks, with two
// operations a millisecond and a pause every second. Its judgement has a violation halfway.
func synthesise(t testing.TB, dir string, operations, clients int, data string) *checker.Judgement {
	header := history.Header{Name: "lock", Workload: "lock", TimeoutMS: 2000, Servers: []string{"s1", "s2", "s3"}, Paths: strings.Fields("/a /b /c /d /e")}
	for i := range clients {
		header.Clients = append(header.Clients, history.Client{Name: fmt.Sprint("c", i+1)})
	}
	file := must(os.Create(filepath.Join(dir, "history.jsonl")))
	defer file.Close()
	writer := must(history.NewWriter(file, header))
	n, now := int64(0), int64(time.Hour)
	add := func(node string, e history.Event) {
		n, now = n+1, now+int64(250*time.Microsecond)
		e.Node, e.T = node, now
		writer.Write(e)
	}
	for i, client := range header.Clients {
		add(client.Name, history.Event{Kind: history.Connect, Conn: 1, Server: header.Servers[i%3]})
		add(client.Name, history.Event{Kind: history.Session, Conn: 1, Session: int64(i + 1), TimeoutMS: 2000})
	}
	add(history.Harness, history.Event{Kind: history.Phase, State: history.PhaseSteps})

	j := &checker.Judgement{Trial: violated("lock-1", "stale claim", "halfway")}
	j.Trial.Operations = operations
	for turn := range operations / 2 {
		client, path, began := header.Clients[turn%clients].Name, header.Paths[turn/clients%5], now
		for _, op := range []string{"create", "delete"} {
			for _, kind := range []history.Kind{history.Request, history.Reply} {
				add(client, history.Event{Kind: kind, Conn: 1, Xid: int32(turn), Zxid: n, Call: history.Call{Op: op, Path: fmt.Sprintf("%s/lock-%010d", path, turn), Data: data}})
			}
		}
		kinds := []string{checker.SpanWait, checker.SpanOwn, checker.SpanClaim}
		if turn == operations/4 {
			kinds = append(kinds, checker.SpanViolation)
			finding := &j.Trial.Checks[0].Findings[0]
			finding.Client, finding.Path, finding.T, finding.Events = client, path, now, []int64{n - 2, n}
		}
		for _, kind := range kinds {
			j.Spans = append(j.Spans, checker.Span{Client: client, Path: path, Kind: kind, From: began, To: now, Text: data})
		}
		if turn%1000 == 0 {
			for _, state := range []string{history.Begun, history.Landed, history.Healed} {
				add(history.Harness, history.Event{Kind: history.Fault, ID: int64(turn + 1), Fault: "pause", Call: history.Call{Op: "pause"}, State: state, Targets: []string{client}})
			}
		}
	}
	if err := writer.Close(now); err != nil {
		t.Fatal(err)
	}
	return j
}

func writeSmallPage(t testing.TB, dir string, j *checker.Judgement) (size int) {
	if err := reports.WriteTrial(dir, j, j.Trial); err != nil {
		t.Fatal(err)
	}
	if size = len(read(dir, "report.html")); size >= maxPage {
		t.Fatalf("the page has %d bytes", size)
	}
	return size
}

func TestALargeHistoryIsExactAtTheViolationAndSummedUpElsewhere(t *testing.T) {
	// Each < takes six bytes in the page's data, so that full detail would not fit.
	for name, data := range map[string]string{"plain": "", "bulky": strings.Repeat("<", history.MaxData)} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeSmallPage(t, dir, synthesise(t, dir, 10_000, 5, data))
			p := open(t, dir)
			inOrder(t, p.text("#fidelity"), "Full detail is kept near the violations")
			if p.count("#timeline .stripes") != 0 || p.count("#timeline .bar.violation") != 1 || p.count("#timeline .proof") != 2 {
				t.Errorf("the violation is not drawn exactly: %s", p.text("#timeline text"))
			}
			if p.click("#whole"); p.count("#timeline .stripes") == 0 {
				t.Error("no bar is marked as merged")
			}
		})
	}
}

// BenchmarkMillionOperations writes the page of a history from 50 clients, and has
// Chromium draw it: first as it opens, from the start of navigation, then as a whole.
func BenchmarkMillionOperations(b *testing.B) {
	dir := b.TempDir()
	j := synthesise(b, dir, 1_000_000, 50, "")
	var size int
	for b.Loop() {
		size = writeSmallPage(b, dir, j)
	}
	p := open(b, dir)
	const painted = `new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`
	b.ReportMetric(float64(size)/1e6, "page-MB")
	b.ReportMetric(eval[float64](p, painted), "open-ms")
	b.ReportMetric(eval[float64](p, `{
		const began = performance.now();
		document.getElementById('whole').click();
		%s.then((now) => now - began);
	}`, painted), "whole-ms")
}
