package sequence_test

import (
	"math"
	"slices"
	"testing"

	"github.com/zkchaos/zkchaos/internal/sequence"
)

func TestReadingsKeepTheSign(t *testing.T) {
	for name, want := range map[string][]sequence.Reading{
		"lock-0000000007":       {{"lock-", 7}},
		"0000000007":            {{"", 7}},
		"lock--000000007":       {{"lock-", -7}},
		"lock-2147483648":       {{"lock", math.MinInt32}},
		"lock-2147483647":       {{"lock-", math.MaxInt32}, {"lock", -math.MaxInt32}},
		"lock--2147483647":      {{"lock-", -math.MaxInt32}, {"lock--", math.MaxInt32}},
		"a1__lock__-2147483647": {{"a1__lock__", -math.MaxInt32}, {"a1__lock__-", math.MaxInt32}},
		"lock+000000007":        nil,
		"lock9999999999":        nil,
		"7":                     nil,
	} {
		if got := sequence.Readings(name); !slices.Equal(got, want) {
			t.Errorf("%s reads as %v, want %v", name, got, want)
		}
	}
}

func TestCompareFollowsTheCounterAcrossItsWrap(t *testing.T) {
	want := []int32{math.MaxInt32 - 1, math.MaxInt32, math.MinInt32, math.MinInt32 + 1}
	if got := slices.SortedFunc(slices.Values([]int32{want[3], want[1], want[2], want[0]}), sequence.Compare); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
