package store

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/internal/machine"
	"github.com/zkchaos/zkchaos/internal/server/zab"
)

func entry(z zab.Zxid) zab.Entry { return zab.Entry{Zxid: z, Data: []byte(z.String())} }

func options(dir string) Options { return Options{FS: machine.OS{}, SnapshotDir: dir, LogDir: dir} }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write commits a batch for each function.
func write(t testing.TB, opts Options, batches ...func(*Queue)) {
	t.Helper()
	s, _, err := Open(opts)
	check(t, err)
	defer s.Close()
	var q Queue
	for _, fill := range batches {
		fill(&q)
		check(t, s.Commit(q.Take()))
	}
}

func appending(zxids ...zab.Zxid) func(*Queue) {
	return func(q *Queue) {
		for _, z := range zxids {
			q.Append(entry(z))
		}
	}
}

func recovered(dir string) (zab.State, error) {
	s, state, err := Open(options(dir))
	if err == nil {
		s.Close()
	}
	return state, err
}

func wantState(t *testing.T, dir string, want zab.State) {
	t.Helper()
	if got, err := recovered(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("recovered %+v, %v; want %+v", got, err, want)
	}
}

// sampleLog returns a log of entries 1, 2 and 3, and where the block with 3 starts.
func sampleLog(t testing.TB) (log []byte, lastBlock int) {
	dir := t.TempDir()
	for _, batch := range []func(*Queue){appending(1, 2), appending(3)} {
		lastBlock = len(log)
		write(t, options(dir), batch)
		var err error
		log, err = os.ReadFile(filepath.Join(dir, "log.0"))
		check(t, err)
	}
	return log, lastBlock
}

func TestRecoversEveryKindOfRecord(t *testing.T) {
	opts := options(t.TempDir())
	opts.Padding = 100
	write(t, opts, appending(1, 2, 3), func(q *Queue) {
		q.Accept(4)
		q.Truncate(1)
	}, appending(7))
	wantState(t, opts.LogDir, zab.State{Accepted: 4, Tail: []zab.Entry{entry(1), entry(7)}})

	write(t, opts, func(q *Queue) {
		q.Append(entry(8))
		q.Checkpoint(zab.State{Accepted: 4, Zxid: 7, Snapshot: []byte("tree"), Tail: []zab.Entry{entry(8)}})
		q.Append(entry(9))
	})
	wantState(t, opts.LogDir, zab.State{Accepted: 4, Zxid: 7, Snapshot: []byte("tree"), Tail: []zab.Entry{entry(8), entry(9)}})
}

func TestTornTailIsCutOffAndWrittenOver(t *testing.T) {
	log, lastBlock := sampleLog(t)
	for end := lastBlock; end < len(log); end++ {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "log.0"), append(log[:end:end], make([]byte, end%2*100)...), 0o644))
		write(t, options(dir), appending(4))
		wantState(t, dir, zab.State{Tail: []zab.Entry{entry(1), entry(2), entry(4)}})
	}
}

func TestAnyFlippedByteBeforeTheLastBlockIsRefused(t *testing.T) {
	log, lastBlock := sampleLog(t)
	path := filepath.Join(t.TempDir(), "log.0")
	for i := range lastBlock {
		damaged := bytes.Clone(log)
		damaged[i] ^= 0x10
		check(t, os.WriteFile(path, damaged, 0o644))
		if _, err := recovered(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("byte %d gave %v", i, err)
		}
	}
}

func TestDataThatLooksLikeALogDoesNotTurnATearIntoDamage(t *testing.T) {
	inner, _ := sampleLog(t)
	dir := t.TempDir()
	write(t, options(dir), func(q *Queue) { q.Append(zab.Entry{Zxid: 1, Data: append(inner, "end"...)}) })
	info, err := os.Stat(filepath.Join(dir, "log.0"))
	check(t, err)
	check(t, os.Truncate(filepath.Join(dir, "log.0"), info.Size()-1))
	wantState(t, dir, zab.State{})
}

func TestMissingOrNewerFilesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(dir string) error{
		"snapshot.1, which is missing": func(dir string) error { return os.Remove(filepath.Join(dir, "snapshot.1")) },
		"log.1: no such file":          func(dir string) error { return os.Remove(filepath.Join(dir, "log.1")) },
		"snapshot.1: damaged":          func(dir string) error { return os.Truncate(filepath.Join(dir, "snapshot.1"), 30) },
		"log.1: has format 2": func(dir string) error {
			return os.WriteFile(filepath.Join(dir, "log.1"), []byte(logMagic+"\x00\x00\x00\x02"), 0o644)
		},
	} {
		dir := t.TempDir()
		write(t, options(dir), func(q *Queue) { q.Checkpoint(zab.State{Zxid: 1}) }, appending(2))
		check(t, spoil(dir))
		if _, err := recovered(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzReadLog gives its input to the readers both raw and behind good checksums.
func FuzzReadLog(f *testing.F) {
	log, lastBlock := sampleLog(f)
	f.Add(log)
	f.Add(log[lastBlock+blockHeader:])
	f.Add(encodeSnapshot(&zab.State{Zxid: 1, Tail: []zab.Entry{entry(2)}}))
	f.Fuzz(func(t *testing.T, input []byte) {
		sealed := func(magic string) []byte {
			file := fileHeader(magic)
			start := len(file)
			file = append(append(file, make([]byte, blockHeader)...), input...)
			seal(file[start:], start)
			return file
		}
		for _, file := range [][]byte{input, sealed(logMagic), sealed(snapshotMagic)} {
			_, _ = decodeSnapshot(file)
			var state zab.State
			if end, err := replayLog(file, &state); err == nil && end > len(file) {
				t.Errorf("the log ends at %d, past the file", end)
			}
			for i := 1; i < len(state.Tail); i++ {
				if state.Tail[i].Zxid <= state.Tail[i-1].Zxid {
					t.Errorf("entries out of order: %v", state.Tail)
				}
			}
		}
	})
}
