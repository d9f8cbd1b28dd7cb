package zab

import (
	"slices"
	"testing"
)

func at(epoch int64, counter Zxid) Zxid { return opening(epoch) + counter }

func historyOf(base Zxid, zxids ...Zxid) *history {
	h := &history{base: base}
	for _, z := range zxids {
		h.entries = append(h.entries, Entry{Zxid: z})
	}
	return h
}

func TestSharedFindsWhereTwoLogsPart(t *testing.T) {
	leader := historyOf(at(1, 2), at(1, 3), at(1, 4), at(3, 0), at(3, 1))
	for name, test := range map[string]struct {
		learner *history
		want    Zxid // zero for a snapshot
	}{
		"in step":                           {historyOf(at(3, 1)), at(3, 1)},
		"behind":                            {historyOf(at(1, 2), at(1, 3)), at(1, 3)},
		"at the edge of memory":             {historyOf(at(1, 2)), at(1, 2)},
		"past the edge of memory":           {historyOf(at(1, 1)), 0},
		"ahead in an old epoch":             {historyOf(at(1, 3), at(1, 4), at(1, 5)), at(1, 4)},
		"in an epoch that the leader lacks": {historyOf(at(1, 3), at(2, 0), at(2, 1)), at(1, 3)},
		"with no epoch in common":           {historyOf(at(2, 0), at(2, 1)), 0},
	} {
		if got, found := leader.shared(test.learner.ends()); got != test.want || found != (test.want != 0) {
			t.Errorf("a learner %s shares up to %v (%v), want %v", name, got, found, test.want)
		}
	}
}

func TestTrimKeepsWhatIsNotApplied(t *testing.T) {
	h := historyOf(0, 1, 2, 3, 4, 5)
	for more := true; more; {
		_, more = h.next(3)
	}
	h.trim(1)
	if got := []Zxid{h.base, h.lastApplied(), h.last()}; !slices.Equal(got, []Zxid{2, 3, 5}) {
		t.Errorf("base, last applied and last are %v", got)
	}
}
