package tree

import (
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// Stat returns the metadata of the node at path.
func (t *Tree) Stat(path string) (stat wire.Stat, exists bool) {
	if n := t.find(path); n != nil {
		return n.stat(), true
	}
	return stat, false
}

// ReplySize estimates the size of the data and names that a read would return now.
func (t *Tree) ReplySize(req *wire.Request) int {
	size := 0
	for i := range req.Ops {
		size += t.ReplySize(&req.Ops[i])
	}
	switch n := t.find(req.Path); {
	case n == nil:
	case req.Op == wire.OpGetData:
		size += len(n.data)
	case (req.Op == wire.OpGetChildren || req.Op == wire.OpGetChildren2) && len(n.children) > 0:
		size += len(n.children) * (4 + len(n.children[0].name()))
	}
	return size
}

// Read fills in the body of reply, which shares memory with the tree that is
// never changed. It sets no watches.
func (t *Tree) Read(caller *Caller, req *wire.Request, reply *wire.Reply) wire.Code {
	switch req.Op {
	case wire.OpMultiRead:
		return t.multiRead(caller, req, reply)
	case wire.OpGetEphemerals:
		reply.Children = t.ephemerals(caller.Session, req.Path)
		return wire.OK
	case wire.OpExists:
		return t.exists(req.Path, reply)
	case wire.OpGetACL:
		return t.getACL(caller, req.Path, reply)
	}
	n := t.find(req.Path)
	if code := caller.access(n, wire.PermRead); code != wire.OK {
		return code
	}
	reply.Stat = n.stat()
	switch req.Op {
	case wire.OpGetData:
		reply.Data = n.data
	case wire.OpGetChildren, wire.OpGetChildren2:
		reply.Children = make([]string, len(n.children))
		for i, child := range n.children {
			reply.Children[i] = child.name()
		}
	case wire.OpGetAllChildrenNumber:
		n.walk(func(*node) { reply.Count++ })
		reply.Count--
	default:
		return wire.Unimplemented
	}
	return wire.OK
}

func (t *Tree) exists(path string, reply *wire.Reply) wire.Code {
	if strings.Contains(path, "\x00") {
		return wire.BadArguments
	}
	var exists bool
	if reply.Stat, exists = t.Stat(path); !exists {
		return wire.NoNode
	}
	return wire.OK
}

func (t *Tree) getACL(caller *Caller, path string, reply *wire.Reply) wire.Code {
	n := t.find(path)
	if code := caller.access(n, wire.PermRead|wire.PermAdmin); code != wire.OK {
		return code
	}
	reply.ACL, reply.Stat = n.acl, n.stat()
	if caller.access(n, wire.PermAdmin) != wire.OK {
		reply.ACL = maskDigests(n.acl)
	}
	return wire.OK
}

func (t *Tree) ephemerals(session int64, prefix string) []string {
	s := t.sessions[session]
	if s == nil {
		return nil
	}
	if trimmed := strings.TrimSpace(prefix); trimmed == "" || trimmed == "/" {
		prefix = ""
	}
	return slices.DeleteFunc(s.Ephemerals(), func(path string) bool { return !strings.HasPrefix(path, prefix) })
}
