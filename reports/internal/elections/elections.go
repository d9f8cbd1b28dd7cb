// Package elections lays out what passed between the servers as a sequence diagram, and
// says how a write was lost where the packets show that.
package elections

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/internal/format"
	"github.com/zkchaos/zkchaos/reports/internal/trace"
)

// The layout, in pixels and letters.
const (
	timeWidth, serverWidth = 70, 310
	rowHeight              = 26
	longestLabel           = 120
)

// Diagram has a line down for each server, and a row for each packet or event.
type Diagram struct {
	// Loss says how an acknowledged write was lost, if the packets show it.
	Loss string
	// Telling is set if the diagram bears on a violation or a trap.
	Telling       bool
	Width, Height int
	Servers       []Server
	Rows          []Row
	// Omitted counts the rows for which there was no room.
	Omitted int
}

// Server is the head of a line.
type Server struct {
	Name string
	X    int
}

// Row is an arrow or, where From is To, a label alone.
type Row struct {
	Time        time.Duration
	Y, From, To int
	Label       string
	// Class is packet, vote, held, fault or proof.
	Class string
}

// Middle is where the label goes.
func (r Row) Middle() int { return (r.From + r.To) / 2 }

// Draw returns at most so many rows, which lead up to the loss, the first violation or the first trap.
// It returns nil if no packet was recorded, or only those of the first election.
func Draw(tr *trace.Trace, most int) *Diagram {
	events := slices.Clone(tr.Quorum.Events)
	if !slices.ContainsFunc(events, func(e trace.Event) bool { return e.Kind == history.Packet }) {
		return nil
	}
	byTime := func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) }
	slices.SortStableFunc(events, byTime)
	d := &Diagram{Width: timeWidth + serverWidth*len(tr.Header.Servers)}
	for i, name := range tr.Header.Servers {
		d.Servers = append(d.Servers, Server{name, timeWidth + serverWidth*i + serverWidth/2})
	}

	var lost *loss
	focus := tr.End
	if held := slices.IndexFunc(events, func(e trace.Event) bool { return e.Packet != nil && e.Packet.Held }); held >= 0 {
		focus, d.Telling = events[held].Time, true
	}
	// Only the checker says that something is wrong. The diagram explains it.
	if i := slices.IndexFunc(tr.Cases, func(c *trace.Case) bool { return !c.Exposure && c.Blame == history.BlameServer }); i >= 0 {
		focus, d.Telling, lost = tr.Cases[i].Time, true, findLoss(events, tr.Quorum.Writes)
	}
	if lost != nil {
		focus, d.Loss, events = lost.sync.Time, lost.String(), append(events, lost.write)
		slices.SortStableFunc(events, byTime)
	}

	rows := d.rows(events, lost)
	if len(rows) == 0 {
		return nil
	}
	before, _ := slices.BinarySearchFunc(rows, focus, func(r Row, t time.Duration) int { return cmp.Compare(r.Time, t) })
	end := min(before+most/8, len(rows))
	if lost == nil {
		end = max(end, min(most, len(rows)))
	}
	d.Rows = rows[max(end-most, 0):end]
	d.Omitted, d.Height = len(rows)-len(d.Rows), rowHeight*(len(d.Rows)+2)
	for i := range d.Rows {
		d.Rows[i].Y = rowHeight * (i + 2)
	}
	return d
}

// rows leaves out the first election, which nothing led up to, and draws a vote once however many it went to.
func (d *Diagram) rows(events []trace.Event, lost *loss) (rows []Row) {
	type voted struct {
		label string
		row   int
	}
	votes := map[string]voted{}
	for _, e := range events {
		row, ok := d.row(e)
		if !ok || e.Time < 0 {
			continue
		}
		at := len(rows)
		if row.Class == "vote" {
			if last := votes[e.Packet.From]; last.label == row.Label {
				at = last.row
			}
			votes[e.Packet.From] = voted{row.Label, at}
		}
		if at == len(rows) {
			rows = append(rows, row)
		}
		if lost.proves(e) {
			rows[at].Class = "proof"
		}
	}
	return rows
}

// row fails for an event that concerns no server.
func (d *Diagram) row(e trace.Event) (row Row, ok bool) {
	middle := (d.Width + timeWidth) / 2
	row = Row{Time: e.Time, From: middle, To: middle, Class: "fault"}
	switch p := e.Packet; {
	case e.Kind == history.Process:
		row.From, row.To, row.Label = d.x(e.Node), d.x(e.Node), e.Node+" "+e.State
	case e.Kind == history.Fault:
		// A kill or a pause shows as its process's event, and a trap as its packet.
		if slices.Contains([]string{"kill", "pause", "trap"}, e.Op) || !slices.ContainsFunc(e.Targets, func(node string) bool { return d.x(node) > 0 }) {
			return row, false
		}
		row.Label = e.Text
	case p == nil:
		row.Label = fmt.Sprintf("%s is told that its %s of %s succeeded (zxid %#x)", e.Node, e.Op, e.Path, e.Zxid)
	case p.Kind == history.PacketVote:
		row.From, row.To, row.Label, row.Class = d.x(p.From), d.x(p.From), p.String(), "vote"
	case p.Held:
		row.From, row.To, row.Label, row.Class = d.x(p.From), d.x(p.To), p.String()+", held by a trap", "held"
	default:
		row.From, row.To, row.Label, row.Class = d.x(p.From), d.x(p.To), p.String(), "packet"
	}
	row.Label = format.Clip(row.Label, longestLabel)
	return row, row.From > 0 && row.To > 0
}

// x is 0 for what is no server.
func (d *Diagram) x(node string) int {
	for _, s := range d.Servers {
		if s.Name == node {
			return s.X
		}
	}
	return 0
}
