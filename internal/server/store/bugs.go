package store

import (
	"github.com/zkchaos/zkchaos/internal/server/planted"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// lazySyncEvery is how many commits share a sync under AckBeforeSync.
const lazySyncEvery = 500

// mustSync reports whether the log is synced before batch counts as committed.
func (s *Store) mustSync(batch Batch) bool {
	if s.opts.Bug != planted.AckBeforeSync {
		return !s.opts.NoSync
	}
	s.commits++
	startsEpoch := wire.NewDecoder(batch.block[blockHeader:]).Int32() == recordAccept
	return startsEpoch || s.commits%lazySyncEvery == 0
}
