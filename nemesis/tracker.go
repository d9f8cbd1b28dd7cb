package nemesis

import (
	"fmt"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// witness keeps what the nodes have reported, for aiming faults and proving them.
type witness struct {
	mu         sync.Mutex
	nodes      map[string]*sighting
	negotiated time.Duration
	refused    map[int64]bool // sessions that a server has called expired
}

// sighting is the latest news of one node.
type sighting struct {
	process  string
	launches int
	doomed   bool // a fault expects this process to exit

	role        string
	zxid        int64
	roleChanges int

	session, sessionAtFault int64
	offered                 int64 // the session in its last handshake
	closes, heldHandshakes  int
}

func (s sighting) running() bool { return s.process == history.Started || s.process == history.Resumed }

func (s sighting) alive() bool { return s.running() || s.process == history.Paused }

func newWitness() *witness {
	return &witness{nodes: map[string]*sighting{}, refused: map[int64]bool{}}
}

func (w *witness) observe(e *history.Event) {
	switch e.Kind {
	case history.Process, history.Role, history.Handshake, history.Session, history.Close:
	default:
		return
	}
	if e.Node == history.Probe {
		return
	}
	w.update(e.Node, func(node *sighting) {
		switch e.Kind {
		case history.Process:
			node.process = e.State
			if e.State == history.Started {
				node.launches++
				node.doomed = false
			}
		case history.Role:
			node.role, node.zxid = e.State, e.Zxid
			node.roleChanges++
		case history.Handshake:
			node.offered = e.Session
			if e.Fate == history.Held {
				node.heldHandshakes++
			}
		case history.Session:
			if e.Session == 0 {
				w.refused[node.offered] = true
				return
			}
			node.session = e.Session
			if node.sessionAtFault == 0 {
				node.sessionAtFault = e.Session
			}
			if w.negotiated == 0 {
				w.negotiated = time.Duration(e.TimeoutMS) * time.Millisecond
			}
		default:
			node.closes++
		}
	})
}

func (w *witness) update(name string, change func(*sighting)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.nodes[name] == nil {
		w.nodes[name] = &sighting{}
	}
	change(w.nodes[name])
}

func (w *witness) node(name string) (latest sighting) {
	w.update(name, func(node *sighting) { latest = *node })
	return latest
}

func (w *witness) snapshot() map[string]sighting {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := make(map[string]sighting, len(w.nodes))
	for name, node := range w.nodes {
		all[name] = *node
	}
	return all
}

func (w *witness) noteFault() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, node := range w.nodes {
		node.sessionAtFault = node.session
	}
}

func (w *witness) calledExpired(session int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.refused[session]
}

// timeout is T: the first that a server granted, or until then the one asked for.
func (w *witness) timeout(asked time.Duration) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.negotiated == 0 {
		return asked
	}
	return w.negotiated
}

// changes says what has happened to the nodes since an earlier snapshot.
func (w *witness) changes(before map[string]sighting, nodes []string) []string {
	var effects []string
	for _, name := range nodes {
		was, is := before[name], w.node(name)
		switch {
		case is.role != was.role && is.role == history.Leader:
			effects = append(effects, name+" became leader")
		case is.role != was.role && is.role == history.Looking:
			effects = append(effects, name+" stopped serving")
		case is.roleChanges != was.roleChanges:
			effects = append(effects, fmt.Sprintf("%s changed role and is %s", name, is.role))
		case is.session != was.session:
			effects = append(effects, name+" lost its session")
		case is.closes != was.closes:
			effects = append(effects, name+" lost its connection")
		}
	}
	return effects
}
