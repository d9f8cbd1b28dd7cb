package elections

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/internal/trace"
)

// election has s1 win with the later epoch, and tell s3, whose log ends at 0x200000003, to go back to keep.
func election(written, keep int64) *trace.Trace {
	tr := &trace.Trace{Header: history.Header{Servers: []string{"s1", "s2", "s3"}}, End: time.Minute}
	tr.Cases = []*trace.Case{{Finding: history.Finding{Blame: history.BlameServer}, Time: time.Minute}}
	tr.Quorum.Writes = map[int64]trace.Event{written >> 32: {Event: history.Event{Node: "writer", Kind: history.Reply, Zxid: written}}}
	for i, p := range []history.QuorumPacket{
		{Kind: history.PacketVote, From: "s1", To: "s2", Candidate: "s1", Epoch: 3, Zxid: keep},
		{Kind: history.PacketVote, From: "s1", To: "s3", Candidate: "s1", Epoch: 3, Zxid: keep},
		{Kind: history.PacketVote, From: "s3", To: "s1", Candidate: "s3", Epoch: 2, Zxid: 2<<32 | 3},
		{Kind: history.PacketLeaderInfo, From: "s1", To: "s3", Epoch: 4},
		{Kind: history.PacketAckEpoch, From: "s3", To: "s1", Epoch: 2, Zxid: 2<<32 | 3},
		{Kind: history.PacketTrunc, From: "s1", To: "s3", Zxid: keep},
	} {
		tr.Quorum.Events = append(tr.Quorum.Events, trace.Event{Event: history.Event{N: int64(i + 1), Kind: history.Packet, Packet: &p}, Time: time.Duration(i+1) * time.Second})
	}
	return tr
}

func TestATruncationBelowAnAcknowledgedWriteIsExplained(t *testing.T) {
	d := Draw(election(2<<32|3, 1<<32|5), 100)
	for _, want := range []string{"s1 led without a write", "0x200000003", "TRUNC (zxid 0x100000005)", "The later epoch won"} {
		if !strings.Contains(d.Loss, want) {
			t.Errorf("%q lacks %q", d.Loss, want)
		}
	}
	var classes []string
	for _, row := range d.Rows {
		classes = append(classes, row.Class)
	}
	if want := []string{"proof", "proof", "proof", "packet", "packet", "proof"}; !slices.Equal(classes, want) {
		t.Errorf("the rows are %+v", d.Rows)
	}
	if d := Draw(election(2<<32|3, 1<<32|5), 8); len(d.Rows) != 6 {
		t.Errorf("with little room, the rows are %+v", d.Rows)
	}
}

func TestOtherTruncationsLoseNothing(t *testing.T) {
	passed := election(2<<32|3, 1<<32|5)
	passed.Cases = nil
	later := election(3<<32|1, 1<<32|5)
	later.Quorum.Events[0].Packet.Zxid, later.Quorum.Events[1].Packet.Zxid = 3<<32|1, 3<<32|1
	for name, tr := range map[string]*trace.Trace{
		"of proposals that nobody was told of": election(2<<32|2, 2<<32|2),
		"before a later epoch's writes":        later,
		"where the checker found nothing":      passed,
	} {
		if d := Draw(tr, 100); d.Loss != "" {
			t.Errorf("%s: %s", name, d.Loss)
		}
	}
}

func TestTheFirstElectionAloneGivesNoDiagram(t *testing.T) {
	tr := election(2<<32|2, 2<<32|2)
	for i := range tr.Quorum.Events {
		tr.Quorum.Events[i].Time -= time.Minute
	}
	if d := Draw(tr, 100); d != nil {
		t.Errorf("got %+v", d)
	}
}
