package tree

import (
	"slices"

	"github.com/zkchaos/zkchaos/internal/wire"
)

func isRead(part wire.Request) bool {
	return part.Op == wire.OpGetData || part.Op == wire.OpGetChildren
}

// multi carries out all of req's parts, or undoes them at the first that fails.
func (t *Tree) multi(txn *Txn, req *wire.Request, reply *wire.Reply) {
	if slices.ContainsFunc(req.Ops, isRead) {
		reply.Err = wire.MarshallingError
		return
	}
	t.inMulti = true
	defer func() { t.inMulti, t.undo = false, nil }()
	reply.Results = make([]wire.Reply, len(req.Ops))
	for i, part := range req.Ops {
		result := &reply.Results[i]
		part.Op, result.Op = partOps(&part)
		if code := t.write(txn, &part, result); code != wire.OK {
			for _, undo := range slices.Backward(t.undo) {
				undo()
			}
			t.changes = t.changes[:0]
			failAt(reply.Results, i, code)
			return
		}
	}
}

// partOps returns what a part of a multi is carried out as, and answered as.
// Here Apache goes by a create's mode, and not by its operation.
func partOps(part *wire.Request) (does, answers wire.Op) {
	switch {
	case !part.Op.IsCreate():
		return part.Op, part.Op
	case part.Mode == wire.Container:
		return wire.OpCreateContainer, wire.OpCreate2
	case part.Mode.HasTTL():
		return wire.OpCreateTTL, wire.OpCreate2
	default:
		return wire.OpCreate, wire.OpCreate
	}
}

func failAt(results []wire.Reply, failed int, code wire.Code) {
	for i := range results {
		results[i] = wire.Reply{Op: wire.OpError}
		if i > failed {
			results[i].Err = wire.RuntimeInconsistency
		}
	}
	results[failed].Err = code
}

func (t *Tree) multiRead(caller *Caller, req *wire.Request, reply *wire.Reply) wire.Code {
	reply.Results = make([]wire.Reply, len(req.Ops))
	size := 0
	for i := range req.Ops {
		part, result := &req.Ops[i], &reply.Results[i]
		// Apache has no limit, but one small request must not take all memory.
		if size += t.ReplySize(part); !isRead(*part) || size > wire.MaxReply {
			return wire.MarshallingError
		}
		result.Op = part.Op
		if result.Err = t.Read(caller, part, result); result.Err != wire.OK {
			result.Op = wire.OpError
		}
	}
	return wire.OK
}
