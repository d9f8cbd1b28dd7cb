package index

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// writeLag is the longest that an event is taken to wait before the harness writes it.
// Lines of different nodes are out of order by less.
const writeLag = int64(2 * time.Second)

// Read passes a history through an index, and calls judge for each round. A round is at
// least so many lines, and is judged only once as many more have been read, so a shorter
// history is one round. One that merely stops early leaves Torn set; any other damage is
// an error.
func Read(ctx context.Context, from io.Reader, lines int64, judge func(*Index) error) (*Index, error) {
	reader, err := history.NewReader(from)
	if err != nil {
		return nil, err
	}
	b := newBuilder(reader.Header)
	var e history.Event
	for reached := int64(-1); b.Torn == nil; {
		err := reader.Next(&e)
		if damage, ok := errors.AsType[*history.DamageError](err); ok && damage.Torn {
			b.Torn = damage
			break
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if reason := b.add(&e); reason != "" {
			return nil, &history.DamageError{Line: reader.Line(), Reason: reason}
		}
		if e.T <= b.End && !b.Window.Last() && e.Kind != history.End {
			b.Torn = &history.DamageError{Line: reader.Line(), Reason: "this line came too late to be judged in its place", Torn: true}
			b.Horizon = e.T - 1
		}
		if e.N%lines == 0 && b.Torn == nil {
			if err := errors.Join(ctx.Err(), b.round(min(reached, b.newest-writeLag), judge)); err != nil {
				return nil, err
			}
			reached = b.newest
		}
	}
	b.finish()
	return b.Index, errors.Join(judge(b.Index), ctx.Err())
}

// round judges up to a time before which every line has been read, or as near to it as
// the requests that are still open allow. All from healing on is left to the last round.
func (b *builder) round(end int64, judge func(*Index) error) error {
	for _, node := range b.Nodes {
		for _, tap := range node.taps {
			end = min(end, tap.openSince()-1)
		}
	}
	if end <= b.End || b.teardown != Never || b.Phase(history.PhaseSteps) > end || b.Phase(history.PhaseHealing) != Never {
		return nil
	}
	b.End, b.Window = end, Window{b.Window.To, end}
	b.update()
	if err := judge(b.Index); err != nil {
		return err
	}
	b.forget()
	return nil
}

func (b *builder) finish() {
	b.End, b.Window = min(b.teardown, b.newest), Window{b.Window.To, Never}
	if b.Torn != nil && b.teardown == Never {
		quietest := int64(Never)
		for _, node := range b.Nodes {
			quietest = min(quietest, node.last)
		}
		b.Horizon = min(b.Horizon, max(quietest, b.newest-writeLag))
	}
	b.finishWire()
	b.update()
}

// update brings all that is derived up to End.
func (b *builder) update() {
	if b.Start = b.Phase(history.PhaseSteps); b.Start == Never {
		b.Start = min(b.first, b.End)
	}
	b.updateHealth()
	b.sweep(b.advanceClock())
	b.explain()
	b.updateQueues()
}
