package agent

import (
	"encoding/json"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zkchaos/zkchaos/cluster/internal/firewall"
	"github.com/zkchaos/zkchaos/history"
)

func TestParseSrvr(t *testing.T) {
	const rest = "\nLatency min/avg/max: 0/0.5/3\nZxid: 0x200000003\nMode: leader\nNode count: 5\n"
	for answer, want := range map[string]standing{
		"": {state: history.Silent},
		"This ZooKeeper instance is not currently serving requests\n":                    {state: history.Looking},
		"Zookeeper version: 3.8.0-${mvngit.commit.id}, built on 2024-06-16 10:40" + rest: {history.Leader, "3.8.0", 0x200000003},
		"Zookeeper version: 3.9.2-e454e8c, built on 2024-02-12 20:59 UTC" + rest:         {history.Leader, "3.9.2-e454e8c", 0x200000003},
		"Zxid: 0x0\r\nMode: read-only\r\n":                                               {state: history.Looking},
	} {
		if got := parseSrvr(answer); got != want {
			t.Errorf("%q gives %+v, want %+v", answer, got, want)
		}
	}
}

func TestALeaderElectedAgainIsAChange(t *testing.T) {
	first := standing{state: history.Leader, zxid: 1 << 32}
	later, again := standing{state: history.Leader, zxid: 1<<32 + 9}, standing{state: history.Leader, zxid: 2 << 32}
	if later.differs(first) || !again.differs(first) {
		t.Error("only a new epoch is a change")
	}
}

func TestParseMntrKeepsOnlyWhatAHistoryCanHold(t *testing.T) {
	got := parseMntr("zk_version\t3.8.0\nzk_avg_latency\tNaN\nzk_max_latency\t1.5\nzk_znode_count\t7\nzk_uptime\t9\n")
	if want := map[string]float64{"zk_max_latency": 1.5, "zk_znode_count": 7}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestReadLines(t *testing.T) {
	var got []string
	readLines(strings.NewReader("one\r\n\n"+strings.Repeat("x", 100)+"\nunfinished"), 16, func(line string) { got = append(got, line) })
	if want := []string{"one", "", strings.Repeat("x", 16), "unfinished"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSplitRules(t *testing.T) {
	s1, s2 := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")
	filters, rest := splitRules([]history.Rule{
		{From: "s1", To: "a", Drop: true},
		{From: "a", To: "s1", Drop: true, DelayMS: 5},
		{From: "s2", To: "a", Loss: 0.5},
		{From: "s1", To: "s2", Drop: true},
		{From: "host", To: "a", Drop: true},
	}, "a", map[string]netip.Addr{"s1": s1, "s2": s2}, map[string][]uint16{"s1": {1001}, "s2": {1002}})

	wantFilters := []firewall.Filter{{Peer: "s1", Port: 1001}, {Peer: "s1", Source: s1, Share: 1}, {Peer: "s2", Source: s2, Share: 0.5}}
	wantRest := []history.Rule{{From: "s1", To: "a"}, {From: "a", To: "s1", DelayMS: 5}, {From: "s2", To: "a"}}
	if !slices.Equal(filters, wantFilters) || !slices.Equal(rest, wantRest) {
		t.Errorf("got the filters %+v and the rules %+v", filters, rest)
	}
}

func TestEventsLeaveInOrderOfTime(t *testing.T) {
	const writers, each = 4, 2000
	r, w := io.Pipe()
	a := &agent{host: &osHost{}, harness: NewJSONChannel[Request, Message](nil, w)}
	defer a.harness.Close()
	var emitting sync.WaitGroup
	defer emitting.Wait()
	for range writers {
		emitting.Go(func() {
			for range each {
				a.emit(history.Event{Kind: history.Request, Call: history.Call{Version: new(int32(0))}})
			}
		})
	}
	messages := json.NewDecoder(r)
	for latest, i := int64(1), 0; i < writers*each; i++ {
		var message Message
		if err := messages.Decode(&message); err != nil || message.Event.T < latest || message.Event.Version == nil {
			t.Fatalf("after %d came %+v, %v", latest, message.Event, err)
		}
		latest = message.Event.T
	}
}

func TestAnAgentRunByHandSaysSo(t *testing.T) {
	if err := Run(strings.NewReader("hello\n"), io.Discard); err == nil || !strings.Contains(err.Error(), "started by the harness") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkEmit(b *testing.B) {
	a := &agent{host: &osHost{}, harness: NewJSONChannel[Request, Message](nil, io.Discard)}
	defer a.harness.Close()
	for b.Loop() {
		a.emit(history.Event{Kind: history.Reply, Conn: 1, Xid: 7, Zxid: 1 << 32, Fate: history.Delivered, Call: history.Call{Op: "exists", Path: "/locks/l", Stat: &history.Stat{Czxid: 1}}})
	}
}
