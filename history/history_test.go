package history_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"syscall"
	"testing"

	"github.com/zkchaos/zkchaos/history"
)

func readAll(file []byte) (events []history.Event, err error) {
	reader, err := history.NewReader(bytes.NewReader(file))
	for err == nil {
		var event history.Event
		if err = reader.Next(&event); err == nil {
			events = append(events, event)
		}
	}
	return events, err
}

func written(t testing.TB, events ...history.Event) []byte {
	var file bytes.Buffer
	writer, err := history.NewWriter(&file, history.Header{Name: "lock"})
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range events {
		writer.Write(event)
	}
	if err := writer.Close(9); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

var samples = []history.Event{
	{N: 1, Node: "a", T: 1, Kind: history.Request, Conn: 1, Fate: history.Held, Call: history.Call{
		Op: "multi", Parts: []history.Call{{Op: "setData", Path: "/π", Data: "<a>\n\"\\\u2028", Version: new(int32(0))}},
	}},
	{N: 2, Node: "a", T: 2, Kind: history.Session, Session: -1 << 62, TimeoutMS: 2000},
	{N: 3, Node: "a", T: 3, Kind: history.Invoke, ID: 4, WaitMS: new(int64(0))},
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	events, err := readAll(written(t, samples...))
	want := append(slices.Clone(samples), history.Event{N: 4, Node: history.Harness, T: 9, Kind: history.End})
	if !errors.Is(err, io.EOF) || !reflect.DeepEqual(events, want) {
		t.Errorf("got %+v, %v", events, err)
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(data []byte) (int, error) {
	if d.room -= len(data); d.room < 0 {
		return 0, syscall.ENOSPC
	}
	return len(data), nil
}

func TestAFullDiskIsReportedWithItsCause(t *testing.T) {
	writer, err := history.NewWriter(&fullDisk{room: 1000}, history.Header{})
	if err != nil {
		t.Fatal(err)
	}
	for range 100 {
		writer.Write(samples[0])
	}
	if err := writer.Close(9); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestVerdictsOutrankEachOther(t *testing.T) {
	ranks := []history.Verdict{history.Pass, history.Inconclusive, history.Error, history.Violation}
	for i, a := range ranks {
		for j, b := range ranks {
			if got := a.Worse(b); got != ranks[max(i, j)] {
				t.Errorf("the worse of %s and %s is %s", a, b, got)
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(written(f, samples...))
	f.Fuzz(func(t *testing.T, file []byte) {
		events, err := readAll(file)
		if _, damaged := errors.AsType[*history.DamageError](err); damaged {
			return
		}
		if !errors.Is(err, io.EOF) || len(events) == 0 || events[len(events)-1].Kind != history.End {
			t.Errorf("read %d events without damage, then %v", len(events), err)
		}
	})
}
