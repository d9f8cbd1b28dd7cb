package zab

import (
	"slices"
	"time"
)

// checkpointBytes of entries cause a checkpoint before SnapCount does, since a
// restart reads the whole log into memory.
const checkpointBytes = 64 << 20

// role is what a node does while it is electing, leading or learning.
type role interface {
	tick()
	deadline() time.Duration
	vote(Vote)
	receive(Link, *Message)
	closed(Link)
	flush()
	leave()
}

// Node is one server's part in the protocol. It is not safe for concurrent use.
// Call Flush after any run of other calls: that is where work is batched.
type Node struct {
	cfg  Config
	net  Network
	disk Disk
	app  App

	role     role
	serving  bool
	round    int64
	accepted int64
	log      history

	syncing []afterSync
	answers []Entry // each waits for its zxid to be applied

	sinceCheckpoint struct{ entries, bytes int }
	snapshotSize    int

	holes map[Zxid]bool // entries that a planted bug leaves out of diffs
}

type afterSync struct {
	ticket uint64
	then   func()
}

// New returns a node that has recovered state. Call Start next.
func New(cfg Config, state State, net Network, disk Disk, app App) (*Node, error) {
	n := &Node{cfg: cfg, net: net, disk: disk, app: app, accepted: state.Accepted}
	return n, n.restore(state)
}

// Start begins the first election.
func (n *Node) Start() { n.elect(0) }

// Leading reports whether this server leads a working quorum.
func (n *Node) Leading() bool {
	_, leads := n.role.(*leader)
	return leads && n.serving
}

// Observer reports whether this server has no vote.
func (n *Node) Observer() bool { return !n.isVoter(n.cfg.ID) }

// Learners returns how many servers are linked to this leader, and how many of
// the voters and of the observers among them have caught up.
func (n *Node) Learners() (linked, followers, observers int) {
	l, leads := n.role.(*leader)
	if !leads {
		return 0, 0, 0
	}
	followers = l.countVoters(l.caughtUp)
	for _, p := range l.peers {
		if !n.isVoter(p.id) && l.caughtUp(p) {
			observers++
		}
	}
	return len(l.peers), followers, observers
}

// Deadline returns when Tick is next due.
func (n *Node) Deadline() time.Duration { return n.role.deadline() }

// Tick runs the timers. Call it at Deadline.
func (n *Node) Tick() { n.role.tick() }

// Vote takes a vote from the network.
func (n *Node) Vote(v Vote) { n.role.vote(v) }

// Receive takes a message from a link, which may be one that another server
// dialled. The node keeps the memory that m's Data and Entries refer to.
func (n *Node) Receive(link Link, m *Message) { n.role.receive(link, m) }

// Closed tells that a link has broken.
func (n *Node) Closed(link Link) { n.role.closed(link) }

// Synced tells that the disk has made everything up to ticket durable.
func (n *Node) Synced(ticket uint64) {
	for len(n.syncing) > 0 && n.syncing[0].ticket <= ticket {
		then := n.syncing[0].then
		n.syncing = n.syncing[1:]
		then()
	}
}

// Forward passes data to the leader's application. The node must be serving.
func (n *Node) Forward(data []byte) {
	if l, learns := n.role.(*learner); learns {
		l.link.Send(&Message{Kind: Forward, Data: data})
		return
	}
	n.app.Forwarded(n.cfg.ID, data)
}

// Propose gives data the next zxid. The node must be leading.
func (n *Node) Propose(data []byte) { n.append(Entry{Zxid: n.log.last() + 1, Data: data}) }

// Answer passes data to a server's application, which gets it after every entry
// proposed so far and before any other. The node must be leading.
func (n *Node) Answer(to ID, data []byte) {
	if to == n.cfg.ID {
		n.queueAnswer(n.log.last(), data)
	} else if p := n.role.(*leader).peerWithID(to); p != nil {
		p.link.Send(&Message{Kind: Answer, Zxid: n.log.last(), Data: data})
	}
}

// Flush sends and syncs what has built up.
func (n *Node) Flush() {
	n.role.flush()
	n.log.trim(n.cfg.Retain)
	since := &n.sinceCheckpoint
	if since.entries >= n.cfg.SnapCount || since.bytes >= max(checkpointBytes, n.snapshotSize) {
		n.checkpoint(n.app.Snapshot())
	}
}

func (n *Node) isVoter(id ID) bool { return slices.Contains(n.cfg.Voters, id) }

func (n *Node) quorum() int { return len(n.cfg.Voters)/2 + 1 }

// nextBeat returns the next multiple of half a tick.
func (n *Node) nextBeat() time.Duration {
	half := n.cfg.Tick / 2
	return (n.cfg.Now()/half + 1) * half
}

func (n *Node) broadcast(v Vote) {
	for _, id := range n.cfg.Voters {
		if id != n.cfg.ID {
			n.net.SendVote(id, v)
		}
	}
}

// become ends the present role, with everything that it was waiting for.
func (n *Node) become(next role) {
	if n.role != nil {
		n.role.leave()
	}
	n.role, n.syncing, n.answers = next, nil, nil
	n.setServing(false)
}

func (n *Node) setServing(serving bool) {
	if n.serving != serving {
		n.serving = serving
		n.app.Serving(serving)
	}
}

// whenDurable runs then once all that is queued is on disk, unless the role ends first.
func (n *Node) whenDurable(then func()) {
	n.syncing = append(n.syncing, afterSync{n.disk.Sync(), then})
}

func (n *Node) accept(epoch int64) {
	n.accepted = epoch
	n.disk.Accept(epoch)
}

func (n *Node) append(entries ...Entry) {
	n.log.entries = append(n.log.entries, entries...)
	for _, e := range entries {
		n.disk.Append(e)
	}
}

// commit applies the entries up to limit.
func (n *Node) commit(limit Zxid) {
	for e, ok := n.log.next(limit); ok; e, ok = n.log.next(limit) {
		n.sinceCheckpoint.entries++
		n.sinceCheckpoint.bytes += len(e.Data)
		n.app.Apply(e)
		n.deliverAnswers()
	}
}

func (n *Node) queueAnswer(after Zxid, data []byte) {
	n.answers = append(n.answers, Entry{after, data})
	n.deliverAnswers()
}

func (n *Node) deliverAnswers() {
	for len(n.answers) > 0 && n.answers[0].Zxid <= n.log.lastApplied() {
		data := n.answers[0].Data
		n.answers = n.answers[1:]
		n.app.Answered(data)
	}
}

func (n *Node) restore(state State) error {
	if err := n.app.Restore(state.Zxid, state.Snapshot); err != nil {
		return err
	}
	n.log = history{base: state.Zxid, entries: state.Tail}
	return nil
}

// checkpoint stores snapshot, which is as of the last applied entry. The entries
// after it go in the same atomic write, since some may have been acknowledged.
func (n *Node) checkpoint(snapshot []byte) {
	n.sinceCheckpoint.entries, n.sinceCheckpoint.bytes, n.snapshotSize = 0, 0, len(snapshot)
	n.disk.Checkpoint(State{Accepted: n.accepted, Snapshot: snapshot, Zxid: n.log.lastApplied(), Tail: slices.Clone(n.log.unapplied())})
}
