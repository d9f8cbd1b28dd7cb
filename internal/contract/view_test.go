package contract

import (
	"testing"

	"github.com/zkchaos/zkchaos/history"
)

func TestABeliefIsSettledOnceTheTreeBearsItOut(t *testing.T) {
	tree := []history.Znode{
		{Path: "/p", Data: "own"},
		{Path: "/p/z", Data: "older", Stat: history.Stat{Czxid: 1}},
		{Path: "/p/a", Data: "newer", Stat: history.Stat{Czxid: 2}},
		{Path: "/p/a/grandchild"}, {Path: "/pq"},
	}
	for i, c := range []struct {
		kind       View
		view       *history.Event
		registered []string
		want       bool
	}{
		{ViewOfData, &history.Event{Value: "own"}, nil, true},
		{ViewOfData, &history.Event{Value: "older"}, nil, false},
		{ViewOfFirstChild, &history.Event{Value: "older"}, nil, true},
		{ViewOfFirstChild, &history.Event{Value: "newer"}, nil, false},
		{ViewOfChildren, &history.Event{Members: []string{"a", "z"}}, []string{"z"}, true},
		{ViewOfChildren, &history.Event{Members: []string{"a"}}, nil, false},
		{ViewOfChildren, nil, []string{"a"}, true},
		{ViewOfChildren, nil, []string{"grandchild"}, false},
		{NoView, &history.Event{Value: "anything"}, nil, true},
	} {
		if got := (Contract{View: c.kind}).Settled("/p", c.view, c.registered, tree); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}
