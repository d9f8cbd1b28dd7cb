package replica

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// version claims the release whose behaviour this is, in a form that clients parse.
const version = "3.8.0-zkchaos, built on 02/25/2022 08:49 UTC"

const notServing = "This ZooKeeper instance is not currently serving requests\n"

// Word answers a four-letter word in Apache's layout. An unknown word gets nothing.
func (r *Replica) Word(word string) string {
	write, known := map[string]func(io.Writer){
		"ruok": func(w io.Writer) { fmt.Fprint(w, "imok") },
		"isro": r.writeIsReadOnly,
		"envi": writeEnvironment,
		"srvr": func(w io.Writer) { r.writeSummary(w, false) },
		"stat": func(w io.Writer) { r.writeSummary(w, true) },
		"cons": func(w io.Writer) { r.writeConns(w, true) },
		"mntr": r.writeMetrics,
		"conf": r.writeConfig,
		"dump": r.writeDump,
		"wchs": r.writeWatches,
	}[word]
	switch {
	case !known:
		return ""
	case !r.cfg.AllowsWord(word):
		return word + " is not executed because it is not in the whitelist.\n"
	case !r.serving && word != "ruok" && word != "isro" && word != "envi":
		return notServing
	}
	var answer strings.Builder
	write(&answer)
	return answer.String()
}

func hex(n int64) string { return "0x" + strconv.FormatUint(uint64(n), 16) }

func (r *Replica) writeIsReadOnly(w io.Writer) {
	if r.serving {
		fmt.Fprint(w, "rw")
	} else {
		fmt.Fprint(w, "null")
	}
}

func writeEnvironment(w io.Writer) {
	fmt.Fprintf(w, "Environment:\nzookeeper.version=%s\ngo.version=%s\nos.name=%s\nos.arch=%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (r *Replica) outstanding() int {
	total := 0
	for _, c := range r.conns {
		total += len(c.queue)
	}
	return total
}

// meanLatency prints milliseconds as Java does: to four places, and with at least one.
func (r *Replica) meanLatency() string {
	text := strconv.FormatFloat(math.Round(r.stats.latency.mean()/100)/1e4, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func (r *Replica) proposalSizes() (last, least, most int) {
	if sizes := r.stats.proposalSize; sizes.count > 0 {
		return sizes.last, sizes.least, sizes.most
	}
	return -1, -1, -1
}

func (r *Replica) writeSummary(w io.Writer, withClients bool) {
	fmt.Fprintln(w, "Zookeeper version:", version)
	if withClients {
		fmt.Fprintln(w, "Clients:")
		r.writeConns(w, false)
	}
	s := &r.stats
	fmt.Fprintf(w, "Latency min/avg/max: %d/%s/%d\n", s.latency.least.Milliseconds(), r.meanLatency(), s.latency.most.Milliseconds())
	fmt.Fprintf(w, "Received: %d\nSent: %d\nConnections: %d\nOutstanding: %d\n", s.received, s.sent, len(r.conns), r.outstanding())
	fmt.Fprintf(w, "Zxid: %s\nMode: %s\nNode count: %d\n", hex(r.zxid), r.Mode(), r.tree.NodeCount())
	if r.Mode() == "leader" {
		last, least, most := r.proposalSizes()
		fmt.Fprintf(w, "Proposal sizes last/min/max: %d/%d/%d\n", last, least, most)
	}
}

var opAbbreviations = map[wire.Op]string{
	wire.OpNotification: "SESS", wire.OpPing: "PING", wire.OpSync: "SYNC", wire.OpMulti: "MULT", wire.OpMultiRead: "MLTR",
	wire.OpCreate: "CREA", wire.OpCreate2: "CREA", wire.OpCreateContainer: "CREA", wire.OpCreateTTL: "CREA",
	wire.OpDelete: "DELE", wire.OpExists: "EXIS", wire.OpGetData: "GETD", wire.OpSetData: "SETD",
	wire.OpGetACL: "GETA", wire.OpSetACL: "SETA", wire.OpGetChildren: "GETC", wire.OpGetChildren2: "GETC",
	wire.OpSetWatches: "SETW", wire.OpSetWatches2: "STW2", wire.OpAddWatch: "ADDW", wire.OpCheckWatches: "CHKW",
	wire.OpRemoveWatches: "REMW", wire.OpGetEphemerals: "GETE", wire.OpGetAllChildrenNumber: "GETACN", wire.OpWhoAmI: "HOMI",
}

func (r *Replica) writeConns(w io.Writer, inFull bool) {
	for _, c := range r.sortedConns() {
		s, interest := &c.stats, 0
		if c.state == open {
			interest = 1
		}
		fmt.Fprintf(w, " /%s[%d](queued=%d,recved=%d,sent=%d", c.remote, interest, len(c.queue), s.received, s.sent)
		if inFull && c.caller.Session != 0 {
			fmt.Fprintf(w, ",sid=%s,lop=%s,est=%d,to=%d,lcxid=%s,lzxid=%s,lresp=%d,llat=%d,minlat=%d,avglat=%d,maxlat=%d",
				hex(c.caller.Session), cmp.Or(opAbbreviations[s.lastOp], "NA"), s.established.UnixMilli(), c.timeoutMs,
				hex(int64(s.lastXid)), hex(s.lastZxid), s.lastReply.Milliseconds(), s.latency.last.Milliseconds(),
				s.latency.least.Milliseconds(), time.Duration(s.latency.mean()).Milliseconds(), s.latency.most.Milliseconds())
		}
		fmt.Fprintln(w, ")")
	}
	fmt.Fprintln(w)
}

func (r *Replica) writeMetrics(w io.Writer) {
	metric := func(name string, value any) { fmt.Fprintf(w, "zk_%s\t%v\n", name, value) }
	ephemerals, bytes := r.tree.Size()
	_, _, dataWatches := r.watches.Data.Count()
	_, _, childWatches := r.watches.Children.Count()
	metric("version", version)
	metric("server_state", r.Mode())
	metric("avg_latency", r.meanLatency())
	metric("max_latency", r.stats.latency.most.Milliseconds())
	metric("min_latency", r.stats.latency.least.Milliseconds())
	metric("packets_received", r.stats.received)
	metric("packets_sent", r.stats.sent)
	metric("num_alive_connections", len(r.conns))
	metric("outstanding_requests", r.outstanding())
	metric("znode_count", r.tree.NodeCount())
	metric("watch_count", dataWatches+childWatches)
	metric("ephemerals_count", ephemerals)
	metric("approximate_data_size", bytes)
	metric("global_sessions", len(r.tree.Sessions()))
	metric("uptime", (r.env.Clock.Now() - r.stats.servingSince).Milliseconds())
	if r.Mode() == "leader" {
		learners, followers, observers := r.Node.Learners()
		last, least, most := r.proposalSizes()
		metric("learners", learners)
		metric("synced_followers", followers)
		metric("synced_observers", observers)
		metric("last_proposal_size", last)
		metric("min_proposal_size", least)
		metric("max_proposal_size", most)
	}
}

func (r *Replica) writeConfig(w io.Writer) {
	c := r.cfg
	fmt.Fprintf(w, "clientPort=%d\nsecureClientPort=-1\ndataDir=%s\ndataLogDir=%s\n", c.ClientPort, c.DataDir, c.DataLogDir)
	fmt.Fprintf(w, "tickTime=%d\nmaxClientCnxns=%d\n", c.Tick.Milliseconds(), c.MaxClientConns)
	fmt.Fprintf(w, "minSessionTimeout=%d\nmaxSessionTimeout=%d\n", c.MinSessionTimeout.Milliseconds(), c.MaxSessionTimeout.Milliseconds())
	fmt.Fprintf(w, "clientPortListenBacklog=-1\nserverId=%d\n", c.ID)
	if self, listed := c.Member(c.ID); listed {
		peerType := 0
		if self.Observer {
			peerType = 1
		}
		fmt.Fprintf(w, "initLimit=%d\nsyncLimit=%d\nelectionAlg=3\n", c.InitLimit, c.SyncLimit)
		fmt.Fprintf(w, "electionPort=%d\nquorumPort=%d\npeerType=%d\nmembership: \n%s", self.ElectionPort, self.QuorumPort, peerType, c.Membership())
	}
}

func (r *Replica) writeDump(w io.Writer) {
	fmt.Fprintln(w, "SessionTracker dump:")
	r.writeSessions(w)
	var owners strings.Builder
	count := 0
	for _, s := range r.tree.Sessions() {
		if paths := s.Ephemerals(); len(paths) > 0 {
			count++
			fmt.Fprintf(&owners, "%s:\n\t%s\n", hex(s.ID), strings.Join(paths, "\n\t"))
		}
	}
	fmt.Fprintf(w, "ephemeral nodes dump:\nSessions with Ephemerals (%d):\n%s", count, &owners)
	fmt.Fprintf(w, "Connections dump:\nConnections Sets (%d)/(%d):\n", len(r.conns), len(r.conns))
	for _, c := range r.sortedConns() {
		fmt.Fprintf(w, "1 expire at %s:\n\tip: /%s sessionId: %s\n", r.date(c.stats.lastReply+millis(c.timeoutMs)), c.remote, hex(c.caller.Session))
	}
}

func (r *Replica) writeSessions(w io.Writer) {
	sessions := r.tree.Sessions()
	if r.tracker == nil {
		fmt.Fprintf(w, "Global Sessions(%d):\n", len(sessions))
		for _, s := range sessions {
			fmt.Fprintf(w, "%s\t%dms\n", hex(s.ID), s.TimeoutMs)
		}
		return
	}
	groups := r.tracker.Groups()
	fmt.Fprintf(w, "Session Sets (%d)/(%d):\n", len(groups), len(sessions))
	for _, group := range groups {
		fmt.Fprintf(w, "%d expire at %s:\n", len(group.Sessions), r.date(group.Deadline))
		for _, id := range group.Sessions {
			fmt.Fprintf(w, "\t%s\n", hex(id))
		}
	}
}

// date prints a moment of the monotonic clock as a date.
func (r *Replica) date(moment time.Duration) string {
	return r.env.Clock.Wall().Add(moment - r.env.Clock.Now()).Format("Mon Jan 02 15:04:05 MST 2006")
}

func (r *Replica) writeWatches(w io.Writer) {
	watchers, paths, watches := r.watches.Data.Count()
	fmt.Fprintf(w, "%d connections watching %d paths\nTotal watches:%d\n", watchers, paths, watches)
}
