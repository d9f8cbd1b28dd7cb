package tree

import (
	"github.com/zkchaos/zkchaos/internal/server/planted"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// sequence is the number of parent's next sequential child.
func (t *Tree) sequence(parent *node) int32 {
	if t.bug == planted.ReusedSequence {
		return int32(len(parent.children))
	}
	return parent.creates
}

// versionMatches reports whether a write that asks for one version may go ahead at another.
func (t *Tree) versionMatches(asked, actual int32) bool {
	return asked == wire.AnyVersion || asked == actual || t.bug == planted.IgnoredVersion
}

// dyingWith lists the nodes that end with s.
func (t *Tree) dyingWith(s *Session) []string {
	if t.bug == planted.ImmortalEphemerals {
		return nil
	}
	return s.Ephemerals()
}
