// Package bugs describes the defects that --bug plants. The reference recipes and
// the bundled server each list their own.
package bugs

import (
	"embed"

	"github.com/zkchaos/zkchaos/history"
)

//go:embed scripts/*.yaml
var scripts embed.FS

// Bug is a defect that can be planted.
type Bug struct {
	Name string
	// About says in a line what goes wrong.
	About string
	// Workload and Nemesis (comma-separated, or "none") are the random trial that shows it best.
	Workload, Nemesis string
	// Property is the one expected to catch it.
	Property string
	// Side is Client or Server.
	Side string
}

// Script returns the scenario that shows the bug, if it has one. Its link is the
// public report that the bug is drawn from. It names no bug, and as it stands it passes.
func Script(name string) (text []byte, found bool) {
	text, err := scripts.ReadFile("scripts/" + name + ".yaml")
	return text, err == nil
}

// The sides on which a bug is planted, as a finding blames them.
const (
	Client = history.BlameClient
	Server = history.BlameServer
)
