package checker

import (
	"fmt"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/history"
)

// checkRealTime holds the zxid of each linearizable operation to the replies that came before it began.
func checkRealTime(ix *index.Index, r *report) {
	for _, conn := range ix.Conns {
		for _, op := range conn.RepliesIn(ix.Window) {
			switch {
			case op.Verb == index.CloseLocalSession:
				r.excuse("close of a local session, which takes no zxid")
			case op.Zxid <= 0:
				checkUndated(op, r)
			case !op.Strong():
				checkSyncedRead(op, r)
			default:
				r.countOf(conn.Node, op.Answered, op.Sent)
				newest := ix.Newest(op.Began())
				if newest == nil || op.Zxid > newest.Zxid || op.Zxid == newest.Zxid && !op.TookEffect() {
					continue
				}
				r.blameServer(history.Finding{
					Cause: string(model.OutOfOrder), Server: conn.Server, Client: conn.Node.Name, Path: op.PathName(), T: op.Answered,
					Events: []int64{newest.ReplyN, op.N, op.ReplyN},
				}, "%s put %s's %s of %s at zxid %#x, though %s had shown zxid %#x before it was sent at %s: the servers disagree on the order of writes.",
					conn.Server, nameOf(conn.Node), op.Verb, op.PathName(), op.Zxid, newest.Conn.Server, newest.Zxid, r.at(op.Sent))
			}
		}
	}
	for i := 1; i < len(ix.Writes); i++ {
		if a, b := ix.Writes[i-1], ix.Writes[i]; a.Zxid == b.Zxid {
			r.blameServer(history.Finding{
				Cause: "zxid used twice", Server: b.Conn.Server, Path: b.PathName(), T: min(b.Answered, ix.Window.To), Events: []int64{a.ReplyN, b.ReplyN},
			}, "Two writes, by %s and by %s, were both given zxid %#x.", a.Conn.Node.Name, b.Conn.Node.Name, a.Zxid)
		}
	}
}

// checkUndated judges a reply without a zxid, which has no place in the tree's history.
func checkUndated(op *index.Op, r *report) {
	switch name, server := op.Conn.Node.Name, op.Conn.Server; {
	case op.Outcome() != history.OK:
	case op.Verb == index.Create || op.Verb == index.SetData || op.Verb == index.Delete:
		r.blameServer(history.Finding{Cause: "write without a zxid", Server: server, Client: name, Path: op.PathName(), T: op.Answered, Events: []int64{op.N, op.ReplyN}},
			"%s acknowledged %s's %s of %s at %s, and gave it no zxid.", server, name, op.Verb, op.PathName(), r.at(op.Answered))
	case op.Verb.IsRead():
		r.inconclusive("%s answered %s's %s with no zxid, so its reads cannot be put in order", server, name, op.Verb)
	}
}

// checkSyncedRead exposes a stale read after sync, which ZooKeeper allows.
func checkSyncedRead(read *index.Op, r *report) {
	sync := read.Barrier
	if sync == nil || sync.Verb != index.Sync || sync.Outcome() != history.OK || read.Path == nil || read.Conn.Node.Client == nil {
		return
	}
	changes := read.Path.Changes
	if read.Verb == index.GetChildren {
		changes = read.Path.ChildChanges
	}
	later := index.Since(changes, read.Zxid)
	if len(later) == 0 || later[0].After < read.Zxid || later[0].Latest >= sync.Sent {
		return
	}
	missed := later[0]
	r.excuse("stale read after sync")
	r.exposure(read.Conn.Node.Name, read.Path.Name, missed.Latest, read.Answered,
		fmt.Sprintf("%s read %s from %s after a sync, and missed a %s that was done %s before the sync; ZooKeeper does not promise otherwise.",
			read.Conn.Node.Name, read.Path.Name, read.Conn.Server, missed.Verb, length(sync.Sent-missed.Latest)),
		missed.N, sync.N, read.ReplyN)
}
