package reports_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports"
)

func TestADamagedHistoryStillGivesAPageThatSaysWhy(t *testing.T) {
	whole := recorded(lockViolated)
	for name, test := range map[string]struct {
		text     []byte
		why      string
		timeline int
	}{
		"missing":     {nil, "no such file", 0},
		"empty":       {[]byte{}, "line 1: the history is empty", 0},
		"newer":       {[]byte(`{"format":99}`), "format 99", 0},
		"header only": {whole[:bytes.IndexByte(whole, '\n')+1], "line 2: the history stops here", 0},
		"garbled":     {bytes.Replace(whole, []byte(`{"n":200,`), []byte("\x00\xff"), 1), "line 201: not an event", 1},
		"torn":        {whole[:len(whole)-9], "stops in the middle of this line", 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if test.text != nil {
				put(t, test.text, dir, "history.jsonl")
			}
			put(t, []byte("5 Traceback\r\nImportError: kazoo\r\n"), dir, "logs", "alice.log")
			if err := reports.WriteTrial(dir, nil, undecided("a", history.Error, "alice crashed")); err != nil {
				t.Fatal(err)
			}
			p := open(t, dir)
			inOrder(t, p.text("main"), "ERROR", "alice crashed", "could not be read", test.why, "Traceback", "ImportError: kazoo")
			if n := p.count("#timeline > svg"); n != test.timeline {
				t.Errorf("the page has %d timelines", n)
			}
		})
	}
}

func TestAViolationIsStillToldOnceItsHistoryIsGone(t *testing.T) {
	dir := t.TempDir()
	trial := violated("a", "stale claim", "c2 held on")
	trial.Checks[0].Findings[0].T, trial.Checks[0].Findings[0].Events = 5e12, []int64{7, 9}
	if err := reports.WriteTrial(dir, nil, trial); err != nil {
		t.Fatal(err)
	}
	inOrder(t, open(t, dir).text("main"), "VIOLATION", "could not be read", "c2 held on")
}

func TestAFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gone")
	for _, err := range []error{reports.WriteTrial(dir, nil, passed("a")), reports.WriteIndex(dir, resultOf())} {
		if err == nil {
			t.Fatal("no error")
		}
		inOrder(t, err.Error(), filepath.Join(dir, "report.html"))
	}
}
