package runner

import (
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/server"
	"github.com/zkchaos/zkchaos/workloads"
)

// Bug is a defect that --bug plants in the reference recipes or the bundled server.
type Bug struct {
	Name, About string
	// Side is history.BlameClient or history.BlameServer.
	Side string
	// Workload and Nemesis (comma-separated) are the random trial that shows it
	// best, and Property is expected to catch it.
	Workload, Nemesis, Property string
}

// Bugs lists every bug that can be planted.
func Bugs() []Bug {
	var bugs []Bug
	for _, b := range workloads.Bugs() {
		bugs = append(bugs, Bug{b.Name, b.About, history.BlameClient, b.Workload, b.Nemesis, b.Property})
	}
	for _, b := range server.Bugs() {
		bugs = append(bugs, Bug{b.Name, b.About, history.BlameServer, b.Workload, b.Nemesis, b.Property})
	}
	return bugs
}

// bugOn returns the name if that bug is planted on the given side, and otherwise "".
func bugOn(side, name string) string {
	for _, b := range Bugs() {
		if b.Name == name && b.Side == side {
			return name
		}
	}
	return ""
}
