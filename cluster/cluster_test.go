package cluster_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

var three = []string{"s1", "s2", "s3"}

func others(server string) []string {
	return slices.DeleteFunc(slices.Clone(three), func(s string) bool { return s == server })
}

func TestBundledServers(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, runtime string) {
		f := start(t, config(runtime, 3))
		survivesItsLeader(f)

		answer, err := f.Control(f.ctx, "s1", "no-such-command")
		if f.must(err); !strings.Contains(answer, "no-such-command") {
			t.Errorf("the answer to a control line is %q", answer)
		}
	})
}

func TestApacheServers(t *testing.T) {
	testenv.Need(t, testenv.Apache)
	inBothRuntimes(t, func(t *testing.T, runtime string) {
		c := config(runtime, 3)
		var err error
		if c.Server, err = cluster.Apache(); err != nil {
			t.Fatal(err)
		}
		f := start(t, c)
		survivesItsLeader(f)

		_, err = f.Control(f.ctx, "s1", "anything")
		wantError(t, err, "only the bundled server")
	})
}

// survivesItsLeader cuts off one leader, and kills and wipes the next.
func survivesItsLeader(f *fixture) {
	for _, server := range three {
		if role := f.role(server); role != history.Leader && role != history.Follower {
			f.t.Errorf("when Start returns, %s is %s", server, role)
		}
	}
	f.must(f.CreatePaths(f.ctx, []string{"/kept/here"}))

	first := f.leader(three...)
	var cut []history.Rule
	for _, peer := range others(first) {
		cut = append(cut, history.Rule{From: first, To: peer, Drop: true}, history.Rule{From: peer, To: first, Drop: true})
	}
	f.rules(cut...)
	second := f.leader(others(first)...)
	eventually(f.t, "the old leader to step down", func() bool { return f.role(first) == history.Looking })
	if f.traffic(first).Blocked == 0 {
		f.t.Error("nothing of the old leader's was blocked")
	}
	f.rules()
	f.must(f.AwaitWrite(f.ctx, first))

	wantError(f.t, f.Wipe(f.ctx, second), "still running")
	f.must(f.Kill(f.ctx, second))
	f.must(f.Wipe(f.ctx, second))
	f.must(f.Wipe(f.ctx, second))
	eventually(f.t, "the dead leader's silence", func() bool { return f.role(second) == history.Silent })
	f.leader(others(second)...)
	f.must(f.Launch(f.ctx, second))
	if !f.has(second, "/kept/here") {
		f.t.Error("the wiped server did not catch up")
	}
	want := []string{history.Started, history.Killed, history.Wiped, history.Started}
	if got := f.states(second, history.Process); !slices.Equal(got, want) {
		f.t.Errorf("recorded %v, want %v", got, want)
	}

	eventually(f.t, "metrics", func() bool { return len(f.recorded(first, history.Metrics)) > 0 })
	if figures := f.recorded(first, history.Metrics)[0].Figures; figures["zk_znode_count"] == 0 {
		f.t.Errorf("the figures are %v", figures)
	}
}
