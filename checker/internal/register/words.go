package register

import (
	"fmt"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

func (s State) String() string {
	switch {
	case s.Created == nil:
		return "absent"
	case s.Last.HasData:
		return fmt.Sprintf("%q at version %d", s.Last.Data, s.Last.Version)
	}
	return fmt.Sprintf("version %d", s.Last.Version)
}

// Describe gives a fact as a request and its answer.
func Describe(fact *index.Fact) string {
	call := fact.Call
	if call == nil {
		return fmt.Sprintf("%s, unacknowledged", fact.Change.Verb)
	}
	asked := call.Verb.String()
	if call.Verb == index.SetData {
		asked += fmt.Sprintf(" %q", call.Data)
	}
	if call.Version != index.AnyVersion {
		asked += fmt.Sprintf(" if version %d", call.Version)
	}
	return asked + " → " + answer(call)
}

func answer(call *index.Call) string {
	switch {
	case call.Err == index.NoNode:
		return "no node"
	case call.Err == index.NodeExists:
		return "node exists"
	case call.Err != 0:
		return "refused"
	case call.Stat == nil:
		return string(history.OK)
	case call.Verb == index.GetData:
		return fmt.Sprintf("%q at version %d", call.Data, call.Stat.Version)
	}
	return fmt.Sprintf("version %d", call.Stat.Version)
}

// Tell gives a fact as what a server did, for a sentence that has named the path.
func (s State) Tell(fact *index.Fact, client string) string {
	call := fact.Call
	if call == nil {
		return fmt.Sprintf("showed %s that it had been %s, which no request explains", client, fact.Change.NotificationType())
	}
	asked := fmt.Sprintf("%s's %s", client, call.Verb)
	if call.Version != index.AnyVersion {
		asked += fmt.Sprintf(" on condition of version %d", call.Version)
	}
	switch {
	case call.Err == index.NoNode:
		return fmt.Sprintf("told %s that there was no such node", client)
	case call.Err != 0:
		return "refused " + asked
	case call.Stat == nil:
		return "accepted " + asked
	case call.Verb.IsWrite():
		return fmt.Sprintf("accepted %s as version %d", asked, call.Stat.Version)
	}
	told := fmt.Sprintf("told %s that it was %s, written at zxid %#x", client, answer(call), call.Stat.Mzxid)
	if made := s.Created; made != nil && made.Znode.Owner != nil && call.Stat.Owner != made.Znode.Owner.ID {
		told += ", and not an ephemeral of the session that made it"
	}
	return told
}
