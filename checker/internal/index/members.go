package index

import (
	"slices"

	"github.com/zkchaos/zkchaos/history"
)

func (b *builder) addMembership(e *history.Event) {
	for _, server := range b.Servers {
		server.absences = mark(server.absences, e.T, !slices.Contains(e.Members, server.Name) && !slices.Contains(e.Targets, server.Name))
	}
}

// Removed reports whether a server was out of the ensemble at any time in [from, to].
func (ix *Index) Removed(server string, from, to int64) bool {
	node := ix.nodes[server]
	return node != nil && slices.ContainsFunc(node.absences, func(absence Interval) bool { return absence.Overlaps(from, to) })
}

// whileMember returns the parts of some intervals in which the server was in the ensemble.
func (n *Node) whileMember(intervals []Interval) (parts []Interval) {
	for _, rest := range intervals {
		for _, absence := range n.absences {
			if absence.Overlaps(rest.From, rest.To) {
				if rest.From < absence.From {
					parts = append(parts, Interval{rest.From, absence.From})
				}
				rest.From = absence.To
			}
		}
		if rest.From <= rest.To && rest.From != Never {
			parts = append(parts, rest)
		}
	}
	return parts
}

// ProgramOf returns what a server ran at a time. With no server named, it is what the trial's servers started with.
func (ix *Index) ProgramOf(server string, t int64) string {
	program, own := ix.Header.Programs[server]
	if !own {
		program = ix.Header.Server
	}
	for _, e := range ix.Notices[history.Program] {
		if e.Server == server && e.T <= t {
			program = e.Value
		}
	}
	return program
}

// Versions returns what each server said that it is, with each change.
func (ix *Index) Versions() map[string][]string {
	var versions map[string][]string
	for _, server := range ix.Servers {
		if versions == nil && len(server.versions) > 0 {
			versions = map[string][]string{}
		}
		if len(server.versions) > 0 {
			versions[server.Name] = server.versions
		}
	}
	return versions
}
