package checker_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/checker"
	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func judgeInRounds(t *testing.T, file []byte, lines int64) history.Trial {
	t.Helper()
	judgement, err := checker.JudgeInRounds(t.Context(), bytes.NewReader(file), lines)
	if err != nil {
		t.Fatal(err)
	}
	return judgement.Trial
}

// outline is what must not depend on how a history is cut into rounds.
func outline(trial history.Trial) string {
	var violated []string
	for _, check := range trial.Checks {
		if check.Verdict == history.Violation {
			violated = append(violated, check.Property+" by the "+check.Blame)
		}
	}
	return fmt.Sprint(trial.Verdict, violated, len(trial.Exposures), " exposures, ", trial.Operations, " operations")
}

func TestRoundsDoNotChangeTheVerdict(t *testing.T) {
	testenv.Slow(t)
	var stories []story
	for _, legal := range unpromised {
		stories = append(stories, legal.story)
	}
	for _, crime := range crimes {
		stories = append(stories, crime.story)
	}
	for _, b := range bounds {
		stories = append(stories, b.story(false), b.story(true))
	}
	for _, s := range stories {
		// Long quiet times on both sides let the story pass through the index and be forgotten.
		file := story{s.name, s.workload, func(h *Builder, a, b, c *Client) {
			h.Idle(3 * Timeout)
			if s.tell(h, a, b, c); h.Last().Kind != history.End {
				h.Idle(5 * Timeout)
			}
		}}.build().Bytes()
		want := outline(judge(t, file).Trial)
		for _, lines := range []int64{3, 17} {
			if trial := judgeInRounds(t, file, lines); outline(trial) != want {
				t.Errorf("%s, in rounds of %d: got %s, want %s\n%+v", s.name, lines, outline(trial), want, trial.Checks)
			}
		}
	}
}

func TestACrowdIsJudgedAlikeInRounds(t *testing.T) {
	for seed := range uint64(6) {
		crowd := NewCrowd(seed, 12, 0.05)
		for crowd.Requests < 2000 {
			crowd.Work(crowd.Requests + 10)
			crowd.Sleep(40 * time.Millisecond)
		}
		crowd.Disperse()
		whole, cut := judge(t, crowd.Bytes()).Trial, judgeInRounds(t, crowd.Bytes(), 100)
		wantNoViolation(t, cut)
		for _, property := range []string{"mutual-exclusion", "fairness", "linearizability", "watch-delivery", "session-order"} {
			if got, want := checkOf(cut, property).Evidence, checkOf(whole, property).Evidence; got != want {
				t.Errorf("seed %d: %s judged %d things in rounds, and %d in one", seed, property, got, want)
			}
		}
	}
}

func TestAViewOfTheForgottenPastIsStaleButNoInvention(t *testing.T) {
	for value, cause := range map[string]string{"first": "stale view", "never": "view that was never true"} {
		file := story{workload: "config", tell: func(h *Builder, a, b, _ *Client) {
			for _, written := range []string{"first", "second", "third"} {
				b.Set(Path, written)
				h.Idle(5 * Timeout)
			}
			watchKey(a, value)
		}}.build().Bytes()
		findings := checkOf(judgeInRounds(t, file, 5), "view-convergence").Findings
		if len(findings) != 1 || findings[0].Cause != cause {
			t.Errorf("a view of %q gave %+v", value, findings)
		}
	}
}

func TestALineThatComesAfterItsRoundCannotPass(t *testing.T) {
	h := New("config", "a")
	early := h.Now()
	h.Client("a").Set(Path, "one")
	h.Idle(10 * Timeout)
	h.Role("s2", history.Follower).T = early
	trial := judgeInRounds(t, h.Finish().Bytes(), 5)
	if trial.Verdict != history.Inconclusive || !slices.ContainsFunc(trial.Reasons, func(r string) bool { return strings.Contains(r, "too late") }) {
		t.Errorf("got %s, because %q", trial.Verdict, trial.Reasons)
	}
}
