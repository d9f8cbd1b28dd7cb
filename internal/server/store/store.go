// Package store keeps a server's zab.State on disk.
//
// The files come in generations: snapshot.N and log.N together hold the whole
// state, and a checkpoint starts generation N+1. The first has no snapshot. A log
// is only ever appended to; even a truncation is a record in it.
package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zkchaos/zkchaos/internal/machine"
	"github.com/zkchaos/zkchaos/internal/server/planted"
	"github.com/zkchaos/zkchaos/internal/server/zab"
)

const (
	logPrefix      = "log."
	snapshotPrefix = "snapshot."
	partialName    = "partial"
)

// FS is what the store needs of a disk.
type FS = machine.FS

// File is a file that the store has open.
type File = machine.File

// Options says where and how to store.
type Options struct {
	FS                  FS
	SnapshotDir, LogDir string
	// Retain is the number of generations to keep; zero keeps all.
	Retain int
	// Padding is how many zeros to write ahead of the log's end. A sync is much
	// cheaper when the file has not grown.
	Padding int
	// NoSync leaves the log unsynced, as Apache's forceSync=no does.
	NoSync bool
	Bug    planted.Bug
}

// Store writes batches. It is not safe for concurrent use, and is of no further
// use after an error.
type Store struct {
	opts       Options
	generation int
	log        machine.File
	end, size  int // of the log's records, and of its padding
	commits    int
}

// Open recovers the state. It cuts a torn tail off the log, and refuses any
// other damage with an error that names the file.
func Open(opts Options) (*Store, zab.State, error) {
	s := &Store{opts: opts}
	state, err := s.recover()
	if err != nil {
		return nil, zab.State{}, err
	}
	return s, state, nil
}

// SnapshotPath returns the name of the current generation's snapshot.
func (s *Store) SnapshotPath() string { return s.snapshotPath(s.generation) }

func (s *Store) snapshotPath(generation int) string {
	return filepath.Join(s.opts.SnapshotDir, snapshotPrefix+strconv.Itoa(generation))
}

func (s *Store) logPath(generation int) string {
	return filepath.Join(s.opts.LogDir, logPrefix+strconv.Itoa(generation))
}

// generations returns the numbers of the files in dir with this prefix, in order.
func (s *Store) generations(dir, prefix string) ([]int, error) {
	names, err := s.opts.FS.List(dir)
	var found []int
	for _, name := range names {
		if suffix, ok := strings.CutPrefix(name, prefix); ok {
			if generation, err := strconv.Atoi(suffix); err == nil {
				found = append(found, generation)
			}
		}
	}
	slices.Sort(found)
	return found, err
}

func (s *Store) recover() (state zab.State, err error) {
	snapshots, err := s.generations(s.opts.SnapshotDir, snapshotPrefix)
	if err != nil {
		return state, err
	}
	logs, err := s.generations(s.opts.LogDir, logPrefix)
	if err != nil {
		return state, err
	}
	if len(snapshots) == 0 && len(logs) == 0 {
		return state, s.startGeneration(0, nil)
	}
	if len(snapshots) > 0 {
		s.generation = slices.Max(snapshots)
		err = s.read(s.SnapshotPath(), func(file []byte) (err error) {
			state, err = decodeSnapshot(file)
			return err
		})
		if err != nil {
			return state, err
		}
	}
	if err := s.checkNoneLater(logs); err != nil {
		return state, err
	}
	err = s.read(s.logPath(s.generation), func(file []byte) (err error) {
		s.end, err = replayLog(file, &state)
		return err
	})
	if err != nil {
		return state, err
	}
	return state, s.openLog()
}

// checkNoneLater allows a later log only if it is empty, as a crash in the middle
// of a checkpoint leaves it.
func (s *Store) checkNoneLater(logs []int) error {
	if len(logs) == 0 || slices.Max(logs) <= s.generation {
		return nil
	}
	latest := slices.Max(logs)
	return s.read(s.logPath(latest), func(file []byte) error {
		if latest > s.generation+1 || len(file) > len(fileHeader(logMagic)) {
			return fmt.Errorf("belongs to %s, which is missing", s.snapshotPath(latest))
		}
		return nil
	})
}

func (s *Store) read(path string, decode func([]byte) error) error {
	file, err := s.opts.FS.ReadFile(path)
	if err != nil {
		return err
	}
	if err := decode(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// openLog opens the log at its end. It syncs, since what a killed process left in
// the page cache is about to be acknowledged.
func (s *Store) openLog() (err error) {
	if s.log, err = s.opts.FS.Open(s.logPath(s.generation)); err != nil {
		return err
	}
	s.size = s.end
	if err = errors.Join(s.log.Truncate(int64(s.end)), s.log.Sync()); err != nil {
		s.log.Close()
	}
	return err
}

// Commit makes batch durable.
func (s *Store) Commit(batch Batch) error {
	if batch.checkpoint != nil {
		if err := s.checkpoint(batch.checkpoint); err != nil {
			return err
		}
	}
	if len(batch.block) == 0 {
		return nil
	}
	seal(batch.block, s.end)
	if _, err := s.log.WriteAt(batch.block, int64(s.end)); err != nil {
		return err
	}
	if s.end += len(batch.block); s.end > s.size {
		s.size = s.end + s.opts.Padding
		if _, err := s.log.WriteAt(make([]byte, s.opts.Padding), int64(s.end)); err != nil {
			return err
		}
	}
	if !s.mustSync(batch) {
		return nil
	}
	return s.log.Sync()
}

func (s *Store) checkpoint(state *zab.State) error {
	if err := s.log.Close(); err != nil {
		return err
	}
	if err := s.startGeneration(s.generation+1, encodeSnapshot(state)); err != nil {
		return err
	}
	if s.opts.Retain == 0 {
		return nil
	}
	return errors.Join(s.purge(s.opts.SnapshotDir, snapshotPrefix, s.snapshotPath), s.purge(s.opts.LogDir, logPrefix, s.logPath))
}

// startGeneration writes the log first, so that a snapshot without one is damage.
func (s *Store) startGeneration(generation int, snapshot []byte) error {
	header := fileHeader(logMagic)
	if err := s.writeAtomically(s.logPath(generation), header); err != nil {
		return err
	}
	if snapshot != nil {
		if err := s.writeAtomically(s.snapshotPath(generation), snapshot); err != nil {
			return err
		}
	}
	s.generation, s.end, s.size = generation, len(header), len(header)
	log, err := s.opts.FS.Open(s.logPath(generation))
	if err == nil {
		s.log = log
	}
	return err
}

func (s *Store) writeAtomically(path string, content []byte) error {
	partial := filepath.Join(filepath.Dir(path), partialName)
	f, err := s.opts.FS.Open(partial)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.WriteAt(content, 0); err != nil {
		return err
	}
	if err := errors.Join(f.Truncate(int64(len(content))), f.Sync()); err != nil {
		return err
	}
	return s.opts.FS.Rename(partial, path)
}

func (s *Store) purge(dir, prefix string, path func(int) string) error {
	generations, err := s.generations(dir, prefix)
	for _, generation := range generations {
		if generation <= s.generation-s.opts.Retain {
			err = errors.Join(err, s.opts.FS.Remove(path(generation)))
		}
	}
	return err
}

// Close closes the log.
func (s *Store) Close() error { return s.log.Close() }
