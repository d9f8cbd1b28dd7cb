package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/scenarios"
	"github.com/zkchaos/zkchaos/workloads/contract"
)

// ApplicationLimit is when an exploration of applications that has no budget ends, once its first pass is made.
const ApplicationLimit = 45 * time.Second

// leastTimeToShrink is what shrinking gets after such an exploration, in virtual time.
const leastTimeToShrink = 10 * time.Second

func (t *target) isApplication() bool { return t.subject.App != "" }

// An application takes no operations. All that can be done to it is to start and end it and its rival, and to change what it watches.
// Each script begins with a warm-up, from which steady-state learns what to expect.
const (
	warmUp     = "WARM-UP"
	startAgain = "start: a; until: {quiet: a}; sleep: 0.5T"
	// changeWatched has no wait in it, so that a fault can make it happen while the subject is away.
	changeWatched = "touch: a"
)

const onAnEmptyTree = "starting on an empty tree"

// applicationScript is a script, and says whether the subject starts after its rival, which then holds or leads.
type applicationScript struct {
	behind bool
	rounds contract.Script
}

var (
	runningFirst = applicationScript{rounds: contract.Script{
		{Steps: warmUp},
		{Steps: "sleep: PERIOD", During: "working", After: "running first"},
		{Steps: changeWatched, During: "reading again"},
	}}
	runningBehind = applicationScript{true, contract.Script{
		{Steps: warmUp},
		{Steps: "sleep: PERIOD", During: "working behind a rival", After: "running behind a rival"},
		{Steps: changeWatched},
	}}
	losingItsRival = applicationScript{true, contract.Script{
		{Steps: warmUp},
		{Steps: "kill: b; sleep: 1.5T", During: "losing its rival"},
		{Steps: "start: b; until: {quiet: b}; sleep: 0.25T", During: "being joined"},
	}}
	// One that has taken over may hold or lead by other code than one that was first.
	takingOver = applicationScript{true, contract.Script{
		losingItsRival.rounds[0],
		{Steps: losingItsRival.rounds[1].Steps, During: losingItsRival.rounds[1].During, After: "running without its rival"},
		losingItsRival.rounds[2],
	}}
	startingBehind = applicationScript{true, contract.Script{
		{Steps: warmUp},
		{Steps: "kill: a; sleep: 1.5T"},
		{Steps: startAgain, During: "starting behind a rival"},
	}}
	startingFirst = applicationScript{rounds: contract.Script{
		{Steps: warmUp},
		{Steps: "kill: [a, b]; sleep: 1.5T"},
		{Steps: startAgain, During: "starting first"},
		{Steps: "start: b; until: {quiet: b}"},
	}}
	// The warm-up shows what a first start leads to, so the start that is struck comes after it.
	// The rivals' start is a round of its own, so that it can happen while a frame is held.
	settingUp = applicationScript{rounds: contract.Script{
		{Steps: warmUp},
		{Steps: "kill: clients; sleep: 1.5T; reinstall"},
		{Steps: startAgain, During: onAnEmptyTree},
		{Steps: "start: [b, c]"},
		{Steps: "until: {quiet: clients}"},
	}}
	runningToItsEnd = applicationScript{rounds: contract.Script{{Steps: "until: {exited: a}", During: "running"}}}
)

// episode returns the script of something that happens to a service in production, and that no one fault at one frame does.
// Each is one trial of the first pass.
func episode(steps string) applicationScript {
	return applicationScript{rounds: contract.Script{{Steps: warmUp + "; " + steps}}}
}

var (
	// The second round of each finds recovery code that works only once.
	repeatedExpiries    = episode(strings.Repeat("expire: {client: a, nemesis: expire}; sleep: 2T; expire: {client: b, nemesis: expire}; sleep: 2T; ", 2) + changeWatched)
	repeatedDisconnects = episode(strings.Repeat("disconnect: {target: a, nemesis: disconnect}; sleep: 1T; ", 3) + changeWatched)
	// Each copy meets the other as leader and as standby.
	rollingRestart = episode("restart: {target: [b, a], signal: TERM}; sleep: 1T")
	// Its rival first shows what a clean shutdown removes.
	deathForGood = episode("restart: {target: b, signal: TERM}; until: {quiet: b}; sleep: 1T; kill: {target: a, for-good: true}; sleep: 1.5T")
	// Retries run out.
	longWaitForAServer = episode("refuse: {client: a, for: 8T}; disconnect: a; sleep: 8T")
	startWithNoServer  = episode("refuse: {client: a, for: 2T}; restart: a; sleep: 3T")
	// A program may know only one server of its connect string.
	firstServerDown = episode("kill: {server: s1, for: 5T}; sleep: 5T")
	// The subject misses the deletion, and its rival is notified of it.
	watchedKeysRemade = episode("refuse: {client: a, for: 0.35T}; disconnect: a; touch: {client: a, remake: true}; sleep: 1.5T")
)

// commonEpisodes show most of the mistakes in public bug reports, and come first. They fit any program, so they need not wait for its survey.
var commonEpisodes = []applicationScript{repeatedExpiries, repeatedDisconnects, rollingRestart, longWaitForAServer, deathForGood}

// The values are numbers, which most parsers of config take.
var (
	underChangingData = applicationScript{rounds: contract.Script{
		{Steps: "put: {value: 1}; " + warmUp, After: "watching"},
		{Steps: "put: {value: 2}", During: "reading a new value", After: "watching after a change"},
		{Steps: "put: {value: 3}"},
		{Steps: "put: {value: 4}"},
	}}
	startingUnderChangingData = applicationScript{rounds: contract.Script{
		{Steps: "put: {value: 1}; " + warmUp + "; kill: a"},
		{Steps: startAgain, During: "starting to watch"},
		{Steps: "put: {value: 2}"},
	}}
	remadeWhileAway = applicationScript{rounds: contract.Script{{Steps: "put: {value: 1}; put: {value: 2}; " + warmUp +
		"; refuse: {client: a, for: 0.35T}; disconnect: a; delete: /PATH; put: {value: 3}; sleep: 1.5T"}}}
	underChangingMembers = applicationScript{rounds: contract.Script{
		{Steps: warmUp},
		{Steps: "put: {path: /PATH/member-1, value: 1}", During: "reading new members", After: "watching after a change"},
		{Steps: "put: {path: /PATH/member-2, value: 2}"},
		{Steps: "delete: /PATH/member-1"},
		{Steps: "delete: /PATH/member-2"},
	}}
)

// laterScripts returns those that fit what the scenario says of the subject and what its survey showed, the most telling first.
func (t *target) laterScripts(seen Survey) (texts []applicationScript) {
	// Only a program that shows its view is given made-up data, since the scenario then says what it is for.
	switch {
	case t.subject.Shows == "":
	case t.workload.View == contract.ViewOfData:
		texts = append(texts, underChangingData, startingUnderChangingData, remadeWhileAway)
	case t.workload.View == contract.ViewOfChildren:
		texts = append(texts, underChangingMembers)
	}
	// Copies with no roles do the same whichever starts first.
	orderMatters := t.thorough || seen.HasRoles || t.saysWhatItHolds()
	switch {
	case len(t.rivals) == 0:
		texts = append(texts, startingFirst)
	case orderMatters:
		texts = append(texts, startingBehind, takingOver, runningBehind, startingFirst)
	default:
		texts = append(texts, startingBehind, losingItsRival)
	}
	if seen.Watches {
		texts = append(texts, watchedKeysRemade)
	}
	texts = append(texts, startWithNoServer, firstServerDown)
	if seen.SetsUp && !t.hasStateElsewhere() {
		texts = append(texts, settingUp)
	}
	return texts
}

// hasStateElsewhere reports whether the scenario's commands may keep or read something that reinstall would not put back.
func (t *target) hasStateElsewhere() bool {
	hasCommands := func(c scenarios.Client) bool { return c.Setup+c.Teardown != "" }
	return t.base.Check != "" || slices.ContainsFunc(t.base.Clients, hasCommands)
}

func (s *script) reinstalls() bool { return slices.Contains(s.states(), onAnEmptyTree) }

// leaveOutFirstStart drops a script that a correct program may not get through: its znodes may be protected, or it may need a peer to be ready.
func (t *target) leaveOutFirstStart(s *script, trial history.Trial) {
	t.unwatched = without(t.unwatched, s)
	t.whyNoFirstStart = cmp.Or(firstReason(trial), "that trial proved nothing")
}

// firstStartNotes says why a program that sets up its own tree was not struck while it did that.
func (t *target) firstStartNotes() []string {
	const notStruck = "%s was not struck at its very first start, since %s"
	switch {
	case t.survey.SetsUp && t.hasStateElsewhere():
		return []string{fmt.Sprintf(notStruck, t.name, "zkchaos cannot undo what goes with setup, teardown or check")}
	case t.whyNoFirstStart != "":
		return []string{fmt.Sprintf(notStruck, t.name, t.whyNoFirstStart)}
	}
	return nil
}

func (t *target) saysWhatItHolds() bool { return t.subject.Claims != "" || t.subject.Ask.Run != "" }

// read gives a script the lengths of time that the survey found.
func (seen Survey) read(text applicationScript) *script {
	var steps []string
	for _, step := range scenarios.WarmUp(seen.WarmUp) {
		steps = append(steps, step.String())
	}
	// It takes a whole round of what the program does again and again to meet each frame of that.
	period := max(time.Duration(seen.Period)*3/2, 100*time.Millisecond).Round(10 * time.Millisecond)
	fill := strings.NewReplacer(warmUp, strings.Join(steps, "; "), "PERIOD", fmt.Sprint(period))
	rounds := slices.Clone(text.rounds)
	for i := range rounds {
		rounds[i].Steps = fill.Replace(rounds[i].Steps)
	}
	s := readScript(rounds)
	s.behind, s.alone = text.behind, true
	return s
}

// applicationClients orders the starts, so that the script decides who holds or leads.
func (t *target) applicationClients(s *script) []scenarios.Client {
	clients := []scenarios.Client{named(t.subject, subject)}
	for i, rival := range t.rivals {
		clients = append(clients, named(rival, rivals[i]))
	}
	if s.behind {
		clients = append(clients[1:], clients[0])
	}
	for i := range clients {
		clients[i].After = ""
		if i > 0 {
			clients[i].After = clients[i-1].Name
		}
	}
	return clients
}

// isWorthATrial picks the faults that an exploration with no budget tries on an application. Each trial starts
// real processes, so it leaves out those that seldom show what another at the same point does not.
func isWorthATrial(f *fault, at frame, inRecovery bool) bool {
	var worth []string
	switch {
	case inRecovery && at.slot.isRest() && at.op == anyRequest:
	case inRecovery && (at.kind == history.Request || isWrite(at.op)):
		worth = []string{"lost"}
	case inRecovery:
	case at.slot.isRest():
		worth = []string{"lost", "lost, kept away", "lost, expired", "silence", "pause", "crash", "outage"}
	case isWrite(at.op) && at.kind == history.Reply:
		worth = []string{"lost", "lost, expired", "crash"}
	case at.kind == history.Reply:
		worth = []string{"rival acts"}
	case at.kind == history.Request:
		worth = []string{"lost", "lost, expired"}
	default:
		worth = []string{"lost"}
	}
	return slices.Contains(worth, f.name)
}
