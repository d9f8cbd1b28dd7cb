package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/harness/batch"
	"github.com/zkchaos/zkchaos/harness/ledger"
	"github.com/zkchaos/zkchaos/harness/runner"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/steady"
	"github.com/zkchaos/zkchaos/internal/testenv"
	"github.com/zkchaos/zkchaos/reports/findings"
	"github.com/zkchaos/zkchaos/scenarios"
)

const service = "/usr/bin/python3 testdata/service.py "

func needServices(t *testing.T) {
	testenv.Need(t, testenv.Kazoo)
	testenv.Slow(t)
	if err := cluster.CanTrace(); err != nil {
		t.Skip(err)
	}
}

func TestABareCommandIsCaughtInItsMistake(t *testing.T) {
	needServices(t)
	for words, want := range map[string]*cause.Cause{
		"worker forgets": cause.EphemeralLeftOver, "follower watches-once": cause.WatchNotRegained, "member trusts-the-root": cause.EphemeralNotRegained,
	} {
		t.Run(words, func(t *testing.T) {
			text := scenarios.Marshal(scenarios.ForCommand(strings.Fields(service + words)))
			found := findings.Of(finish(t, explorer(t, string(text), Options{FailFast: true, NoShrink: true})))
			if len(found) == 0 || found[0].Cause != want.Key || len(found[0].Finding.State) == 0 {
				t.Errorf("found %+v", found)
			}
		})
	}
}

func TestAnApplicationMeetsFaultsWhileItsSurveyRuns(t *testing.T) {
	subject := explorer(t, "{runtime: local, clients: {a: &a {app: /bin/true}, b: *a}}", Options{}).targets[0]
	survey, beside := subject.takeScript()[0].script, subject.takeScript()[0].script
	steps := beside.rounds[0].steps
	expires := slices.ContainsFunc(steps, func(step scenarios.Step) bool { return step.Verb == scenarios.Expire })
	if !survey.surveys || !expires || steps[0].For != survey.rounds[0].steps[0].For {
		t.Errorf("the survey is %v, and beside it runs %v", survey.rounds[0].steps, steps)
	}
}

func TestTheOrderOfStartsIsVariedOnlyWhereCopiesHaveRoles(t *testing.T) {
	for _, hasRoles := range []bool{false, true} {
		subject := explorer(t, "{runtime: local, clients: {a: &a {app: /bin/true}, b: *a}}", Options{}).targets[0]
		subject.afterSurvey(Survey{Use: steady.Use{HasRoles: hasRoles}, WarmUp: 3})
		for _, s := range subject.scripts {
			subject.learn(plan{script: s}, trace{})
		}
		for _, state := range []string{"running behind a rival", "running without its rival"} {
			for _, strike := range strikes {
				if slices.ContainsFunc(subject.goals, func(g *goal) bool { return g.what == state && g.how == strike }) != hasRoles {
					t.Errorf("with roles %v, the first pass is wrong about %s while %s", hasRoles, strike, state)
				}
			}
		}
	}
}

func TestAnApplicationIsTrappedOutsideTheScenariosPathToo(t *testing.T) {
	subject := explorer(t, "{runtime: local, path: /leader, clients: {a: {app: /bin/true}}}", Options{}).targets[0]
	atARead := trap{frame{stepsOf(1), history.Request, "getChildren", 1}, lost}
	steps := subject.layOut([]plan{{script: Survey{WarmUp: 3}.read(runningFirst), traps: []trap{atARead}}}).Steps
	if at := slices.IndexFunc(steps, func(step scenarios.Step) bool { return step.Verb == scenarios.Trap }); at < 0 || steps[at].Path != "/" {
		t.Errorf("the steps are %v", steps)
	}
}

func TestTheFirstPassLosesAnApplicationsWriteBothWays(t *testing.T) {
	subject := explorer(t, "{runtime: local, clients: {a: {app: /bin/true}}}", Options{}).targets[0]
	for kind, want := range map[history.Kind]string{history.Request: lostRequest, history.Reply: lostReply} {
		if got := subject.goalFor(lost, pointName{state: "working"}, frame{stepsOf(1), kind, "delete", 1}); got == nil || got.how != want {
			t.Errorf("the goal at a delete's %s is %+v", kind, got)
		}
	}
}

func TestALostReplyToARefusedWriteDoesNotStandForOthers(t *testing.T) {
	subject := explorer(t, "{runtime: local, workload: config}", Options{}).targets[0]
	reply := frame{stepsOf(0), history.Reply, "setData", 1}
	if subject.goalFor(lost, pointName{state: "writing"}, reply) == subject.goalFor(lost, pointName{state: "writing under a stale condition"}, reply) {
		t.Error("both are one goal")
	}
}

func TestASearchPastItsTimeSaysThatItIsFinishingItsFirstPass(t *testing.T) {
	e := explorer(t, "{runtime: local, clients: {a: {app: /bin/true}}}", Options{})
	e.began, e.deadline = time.Now().Add(-2*ApplicationLimit), time.Now().Add(time.Hour)
	if got := e.outlook(1, 9); !strings.HasPrefix(got, "finishing the first pass") {
		t.Errorf("got %q", got)
	}
}

func TestAFirstStartThatIsNotStruckIsNamed(t *testing.T) {
	for text, want := range map[string]bool{"{app: /bin/true}": true, "{app: /bin/true, setup: /bin/true}": false} {
		subject := explorer(t, "{runtime: local, clients: {a: "+text+"}}", Options{}).targets[0]
		subject.afterSurvey(Survey{Use: steady.Use{SetsUp: true}, WarmUp: 3})
		struck := slices.ContainsFunc(subject.scripts, (*script).reinstalls)
		if notes := subject.firstStartNotes(); struck != want || struck == (len(notes) > 0) {
			t.Errorf("%s: struck is %v, with the notes %q", text, struck, notes)
		}
	}
}

func TestAProtectedTreeIsLeftWholeAndItsFirstStartIsNamed(t *testing.T) {
	needServices(t)
	e := explorer(t, "{runtime: virtual, servers: 1, clients: {a: {app: "+service+"keeper}}}", Options{})
	subject := e.targets[0]
	subject.episodes, subject.unwatched = nil, nil
	subject.due = [][]plan{subject.takeUp(Survey{WarmUp: 3}.read(settingUp))}
	for len(subject.due) > 0 {
		e.try(t.Context(), t.Context(), e.nextAttempt(subject))
	}
	notes := subject.firstStartNotes()
	if e.ledger.Found() > 0 || len(subject.unjudged) > 0 || len(notes) != 1 || !strings.Contains(notes[0], "NoAuth") {
		t.Errorf("%d findings, %d scripts unjudged, and the notes %q", e.ledger.Found(), len(subject.unjudged), notes)
	}
}

func TestAPatternThatNeverMatchesIsGivenAsTheReason(t *testing.T) {
	needServices(t)
	e := explorer(t, "{runtime: virtual, servers: 1, workload: election, clients: {a: {app: "+service+"worker, claims: never}}}", Options{})
	subject, reason := e.targets[0], "no line that a printed matched its claims pattern"
	e.Run(t.Context())
	if got := e.shortfalls(); len(got) != 1 || !strings.HasPrefix(got[0].Reason, "Trials of "+subject.name+" proved nothing: "+reason) {
		t.Errorf("got %+v", got)
	}
}

func TestThePassWithTheLongestOverlapIsKept(t *testing.T) {
	var e Explorer
	for _, c := range []struct {
		ms   int64
		want ledger.Keep
	}{{0, ledger.Everything}, {0, ledger.Nothing}, {9, ledger.Everything}, {4, ledger.Nothing}} {
		if got := e.noteOverlaps(history.Trial{Verdict: history.Pass, Overlaps: []history.Overlap{{MS: c.ms}}}); got != c.want {
			t.Errorf("of %d ms it keeps %v, want %v", c.ms, got, c.want)
		}
	}
}

func TestWhatAScenarioSaysOfAnApplicationIsJudged(t *testing.T) {
	needServices(t)
	// sayer prints its arguments once a real client of the same node has a session.
	sayer := func(lines string) string {
		return fmt.Sprintf("%q", fmt.Sprintf(`sh -c '%sprovider & sleep 1; printf "%s\n"; wait'`, service, lines))
	}
	const copies = "clients: {a: &a {app: " + service + "%s, restart: 0.25T}, b: *a}\nsteps: [sleep: 3T, %s]"
	const byData = "{workload: registry, path: /providers, members: data, steps: [sleep: 1T, {kill: {target: b, for-good: true}}, sleep: 3T], " +
		"clients: {a: &a {app: " + service + "%s, shows: '^members: (?P<members>.*)'}, b: *a}}"
	for name, c := range map[string]struct {
		text string
		want *cause.Cause
	}{
		"gives up":                         {fmt.Sprintf(copies, "follower gives-up", "refuse: {client: a, for: 2T}, disconnect: a, sleep: 2T"), cause.SessionNotRegained},
		"trusts an old znode":              {fmt.Sprintf(copies, "provider trusts-old-node", "restart: {target: a, signal: TERM}"), cause.EphemeralNotRegained},
		"rolls":                            {fmt.Sprintf(copies, "provider", "restart: {target: clients, signal: TERM}"), nil},
		"is never at rest":                 {fmt.Sprintf(copies, "worker", "expire: a, isolate: {target: b, for: 2T}, sleep: 2T"), nil},
		"dies for good":                    {fmt.Sprintf(copies, "provider persistent", "kill: {target: a, for-good: true}"), cause.DeadProviderListed},
		"routes":                           {fmt.Sprintf(copies, "router", "touch: {client: a, remake: true}"), nil},
		"drops a remade key":               {fmt.Sprintf(copies, "router forgets-removed-keys", "disconnect: a, sleep: 1T, touch: {client: a, remake: true}"), cause.WatchNotRegained},
		"is reinstalled":                   {fmt.Sprintf(copies, "member", "kill: clients, sleep: 2T, reinstall, start: clients, sleep: 1T"), nil},
		"is reinstalled between two lives": {fmt.Sprintf(copies, "leader exits-behind", "kill: clients, sleep: 2T, reinstall, start: clients, sleep: 1T"), nil},
		"is reinstalled with its path": {
			"path: /locks/one\n" + fmt.Sprintf(copies, "enlister", "kill: clients, sleep: 2T, reinstall, start: clients, sleep: 1T"), nil},
		"fails its check": {"check: echo 11 items; exit 3\n" + fmt.Sprintf(copies, "provider", "sleep: 0s"), cause.CheckFailed},
		"leaves its path": {
			"create-path: false\npath: /providers\ncheck: test $ZK_PATH = /providers\n" + fmt.Sprintf(copies, "provider", "sleep: 0s"), nil},
		"shows long data":  {fmt.Sprintf(byData, "consumer"), nil},
		"shows stale data": {fmt.Sprintf(byData, "consumer watches-once"), cause.StaleView},
		"ends badly":       {`{clients: {a: {app: "sh -c '` + service + `provider & sleep 3; exit 4'", exits: 0}}, steps: [until: {exited: a}]}`, cause.WrongExit},
		"holds two locks": {
			`{clients: {a: {app: ` + sayer("took x") + `, claims: "took (?P<path>.)"}, b: {app: ` + sayer("took y") + `, claims: "took (?P<path>.)"}}, steps: [sleep: 2T]}`, nil},
		"has two owners": {
			`{path: /one, clients: {a: {app: ` + sayer(`1 took\n2 took`) + `, claims: "(?P<owner>.) took"}}, steps: [sleep: 2T]}`, cause.TwoHolders},
		"never leaves": {`{workload: registry, clients: {a: {app: ` + sayer("left") + `, unlisted: left}}, steps: [sleep: 2T]}`, cause.StoppedWhileListed},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := scenarios.Parse("test.yaml", []byte(c.text))
			if err != nil {
				t.Fatal(err)
			}
			s.Runtime, s.Servers = cluster.Virtual, 1
			if s, err = runner.Prepare(t.Context(), s); err != nil {
				t.Fatal(err)
			}
			trial, _ := batch.RunTrial(t.Context(), s, t.TempDir(), nil)
			caught := slices.ContainsFunc(trial.Violated(), func(check history.Check) bool { return c.want != nil && check.Findings[0].Cause == c.want.Key })
			if c.want == nil && trial.Verdict != history.Pass || c.want != nil && !caught {
				t.Errorf("got %s %q with %+v", trial.Verdict, trial.Reasons, trial.Violated())
			}
		})
	}
}
