package server_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/internal/server/tree"
	"github.com/zkchaos/zkchaos/internal/wire"
)

var (
	differentialOperations = flag.Int("operations", 2000, "how many operations the differential test compares")
	differentialSeed       = flag.Uint64("seed", 1, "the differential test's seed")
	differentialServers    = flag.Int("servers", 1, "how many servers each side of the differential test has")
)

const (
	sessionsPerSide = 3
	// Each round has a subtree and sessions of its own, so that bad luck with ACLs does not last.
	roundLength = 150
)

func TestAnswersAsApacheDoes(t *testing.T) {
	t.Parallel()
	s := setup{voters: *differentialServers, config: "forceSync=no\nextendedTypesEnabled=true\nznode.container.checkIntervalMs=86400000"}
	ours := newSide(t, s)
	s.apache = true
	apache := newSide(t, s)

	g := generator{Rand: rand.New(rand.NewPCG(*differentialSeed, 0))}
	outcomes, events := map[string]int{}, 0
	var recent []string
	for i := range *differentialOperations {
		steps := []step{g.step()}
		if i%roundLength == 0 {
			steps = g.newRound(i)
		}
		for _, st := range steps {
			got, want := ours.take(st), apache.take(st)
			recent = append(recent[max(0, len(recent)-roundLength):], fmt.Sprintf("session %d: %s", st.session, describe(st.req)))
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("operation %d differs, after:\n%s\nours:   %+v\nApache: %+v", i, strings.Join(recent, "\n"), got, want)
			}
			outcomes[want.reply.Failure().String()]++
			events += len(slices.Concat(want.events...))
		}
	}
	t.Logf("%d operations agree, with %d notifications and these outcomes: %v", *differentialOperations, events, outcomes)
	if len(outcomes) < 10 || events == 0 {
		t.Errorf("the operations exercised too little: %v", slices.Sorted(maps.Keys(outcomes)))
	}
}

// step is one session's request, after reconnecting if that is asked for.
type step struct {
	session    int
	reconnects bool
	req        wire.Request
}

func describe(req wire.Request) string {
	text := fmt.Sprintf("%v %q mode=%d version=%d watch=%v kind=%d acl=%v watches=%v", req.Op, req.Path, req.Mode, req.Version, req.Watch, req.WatchKind, req.ACL, req.Watches)
	for _, part := range req.Ops {
		text += "\n\t" + describe(part)
	}
	return text
}

// observation is what a step showed, with all that may rightly differ taken out.
type observation struct {
	reply  wire.Reply
	events [][]wire.Event
}

type side struct {
	node     *node
	sessions []client
	baseZxid int64
}

func newSide(t *testing.T, s setup) *side {
	e := launch(t, s)
	sd := &side{node: append(e.inMode("follower"), e[0])[0]}
	for range sessionsPerSide {
		sd.sessions = append(sd.sessions, sd.node.connect())
	}
	sd.baseZxid = sd.sessions[0].ok(wire.Request{Op: wire.OpPing}).Zxid
	return sd
}

func (sd *side) reconnect(i int) {
	sd.sessions[i].Close()
	sd.sessions[i] = sd.node.connectAs(sd.sessions[i].Resume())
}

func (sd *side) take(st step) (o observation) {
	if st.reconnects {
		sd.reconnect(st.session)
		watches := *st.req.Watches
		watches.RelativeZxid = sd.sessions[st.session].LastZxid() - watches.RelativeZxid
		st.req.Watches = &watches
	}
	c := sd.sessions[st.session]
	o.reply = c.do(st.req)
	sd.normalise(&o.reply)
	if st.req.Op == wire.OpCloseSession {
		<-c.Done()
		sd.sessions[st.session] = sd.node.connect()
	} else if o.reply.Err == wire.AuthFailed {
		<-c.Done()
		sd.reconnect(st.session)
	}
	for _, c := range sd.sessions {
		c.ok(wire.Request{Op: wire.OpPing})
		events := c.Events()
		if st.req.Op == wire.OpCloseSession {
			// Ephemerals go in no fixed order.
			slices.SortFunc(events, func(a, b wire.Event) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Type, b.Type)) })
		}
		o.events = append(o.events, events)
	}
	return o
}

func (sd *side) normalise(r *wire.Reply) {
	for _, zxid := range []*int64{&r.Zxid, &r.Stat.Czxid, &r.Stat.Mzxid, &r.Stat.Pzxid} {
		if *zxid > 0 {
			*zxid -= sd.baseZxid
		}
	}
	r.Stat.Ctime, r.Stat.Mtime = min(r.Stat.Ctime, 1), min(r.Stat.Mtime, 1)
	if owner := slices.IndexFunc(sd.sessions, func(c client) bool { return c.Hello.Session == r.Stat.EphemeralOwner }); owner >= 0 {
		r.Stat.EphemeralOwner = int64(owner + 1)
	}
	if r.Data == nil && r.Op == wire.OpGetData {
		r.Data = []byte("null")
	}
	slices.Sort(r.Children)
	slices.SortFunc(r.Identities, func(a, b wire.Identity) int { return cmp.Compare(a.ID, b.ID) })
	for i := range r.Results {
		sd.normalise(&r.Results[i])
	}
}

type generator struct {
	*rand.Rand
	root string
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) newRound(i int) (steps []step) {
	g.root = fmt.Sprint("/r", i)
	for session := range sessionsPerSide {
		steps = append(steps, step{session: session, req: wire.Request{Op: wire.OpCloseSession}})
	}
	return append(steps, step{req: create(g.root, wire.Persistent)})
}

func (g *generator) step() step {
	st := step{session: g.IntN(sessionsPerSide)}
	switch roll := g.IntN(100); {
	case roll < 42:
		st.req = g.write(wire.OpSetACL)
	case roll < 68:
		st.req = g.read(wire.OpExists, wire.OpExists, wire.OpGetChildren2, wire.OpGetACL, wire.OpGetEphemerals, wire.OpGetAllChildrenNumber, wire.OpSync)
	case roll < 79:
		st.req = g.multi(wire.OpMulti, func() wire.Request { return g.write(wire.OpCheck) })
	case roll < 83:
		st.req = g.multi(wire.OpMultiRead, func() wire.Request { return g.read() })
	case roll < 88:
		st.req = wire.Request{Op: wire.OpAddWatch, Path: g.path(), WatchKind: oneOf[int32](g, 0, 0, 0, 1, 1, 1, 7)}
	case roll < 93:
		st.req = wire.Request{Op: oneOf(g, wire.OpCheckWatches, wire.OpRemoveWatches), Path: g.path(), WatchKind: oneOf[int32](g, 1, 2, 3, 1, 2, 3, 9)}
	case roll < 96:
		st.req = oneOf(g, wire.Request{Op: wire.OpWhoAmI}, wire.Request{Op: wire.OpAuth, Scheme: oneOf(g, "digest", "digest", "digest", "ip", "none"), Data: g.secret()})
	case roll < 99:
		paths := func() []string { return []string{g.path(), g.path()}[:g.IntN(3)] }
		st.reconnects = true
		st.req = wire.Request{Op: oneOf(g, wire.OpSetWatches, wire.OpSetWatches2), Watches: &wire.Watches{
			RelativeZxid: g.Int64N(4), Data: paths(), Exist: paths(), Child: paths(), Persistent: paths(), Recursive: paths(),
		}}
	default:
		st.req = wire.Request{Op: wire.OpCloseSession}
	}
	return st
}

func (g *generator) path() string {
	if g.IntN(25) == 0 {
		return g.root + oneOf(g, "/", "//a", "/.", "/..", "/a/", "/a/../b", "/\x00", "/\x1f", "/é", "/\uf8ff", "/\ufff0", "/a b", "/...")
	}
	return g.root + oneOf(g, "/a", "/a", "/a", "/b", "/b", "/c", "/a/a", "/a/b", "/b/a", "/a/a/a", "/a0000000002")
}

func (g *generator) secret() []byte { return []byte(oneOf(g, "ann:1", "ann:2", "bob:1", "nocolon")) }

func (g *generator) acl() (acl []wire.ACL) {
	if g.IntN(5) > 0 {
		return wire.OpenACL()
	}
	for range g.IntN(4) {
		id := oneOf(g, "world anyone", "world anyone", "ip 127.0.0.1", "ip 127.0.0.0/8", "ip 10.1.2.3/8", "", "")
		if g.IntN(10) == 0 {
			id = oneOf(g, "world ann", "digest ann", "digest a:b:c", "digest a:", "digest :b", "ip host", "ip 1.2.3.4/33", "none x")
		}
		entry := wire.ACL{Perms: g.Int32N(32) | g.Int32N(32), Identity: tree.Digest(g.secret())}
		if id != "" {
			entry.Scheme, entry.ID, _ = strings.Cut(id, " ")
		}
		acl = append(acl, entry)
	}
	return acl
}

func (g *generator) write(other wire.Op) wire.Request {
	req := wire.Request{
		Op:   oneOf(g, wire.OpCreate, wire.OpCreate, wire.OpCreate2, wire.OpDelete, wire.OpDelete, wire.OpSetData, wire.OpSetData, other),
		Path: g.path(), Data: oneOf(g, nil, []byte{}, []byte("x"), []byte("\x00\xff")), ACL: g.acl(),
		Version: oneOf[int32](g, -1, -1, -1, -1, 0, 0, 1, 2, -2),
	}
	if req.Op.IsCreate() {
		req.Mode = oneOf[wire.Mode](g, 0, 0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 6)
		if req.Mode == wire.Container {
			req.Op = wire.OpCreateContainer
		} else if req.Mode.HasTTL() {
			req.Op, req.TTLMs = wire.OpCreateTTL, oneOf[int64](g, 1e9, 1e9, 1e9, 0, -1, 1<<40)
		}
	} else if req.Op == wire.OpDelete && g.IntN(30) == 0 {
		req.Path = oneOf(g, "/", "", "a", "/zookeeper", "/zookeeper/config", "/zookeeper/quota")
	}
	return req
}

func (g *generator) read(others ...wire.Op) wire.Request {
	req := wire.Request{Op: oneOf(g, append(others, wire.OpGetData, wire.OpGetChildren)...), Path: g.path(), Watch: g.IntN(2) == 0}
	if g.IntN(8) == 0 {
		req.Path = oneOf(g, g.root, g.root, g.root, "/", "a", "/zookeeper", "/zookeeper/quota")
	}
	return req
}

func (g *generator) multi(op wire.Op, part func() wire.Request) wire.Request {
	req := wire.Request{Op: op}
	for range g.IntN(4) {
		req.Ops = append(req.Ops, part())
	}
	return req
}
