// Package serverkind has all that differs between the kinds of server that a scenario can name.
package serverkind

import (
	"strings"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/internal/scenario"
)

// Kind is one way to get a ZooKeeper server.
type Kind struct {
	// Name is as a user writes it. After a colon it has a placeholder for the argument.
	Name, About string

	// Bundled is the server inside this binary. It alone takes planted bugs and faults of
	// its disk and clock, and it alone can be virtual. Any other is taken for a JVM.
	Bundled bool
	// OfHost needs this machine's programs, and InImage needs Docker.
	OfHost, InImage bool
	// Installed is not named by the user, so it may be missing from a sound scenario's machine.
	Installed bool

	// Program finds the program of any kind but the bundled one.
	Program func(argument string) (cluster.Program, error)
}

// All returns every kind, the default first.
func All() []Kind {
	return []Kind{{
		Name: "bundled", About: "The server inside zkchaos, which starts at once.",
		Bundled: true,
	}, {
		Name: "apache", About: "The Apache ZooKeeper on this machine: Debian's package, or ZOOKEEPER_HOME.",
		OfHost: true, Installed: true,
		Program: func(string) (cluster.Program, error) { return cluster.Apache() },
	}, {
		Name: "image:NAME", About: "A Docker image that is laid out like the official one.",
		InImage: true,
		Program: func(name string) (cluster.Program, error) { return cluster.ServerImage(name), nil },
	}, {
		Name: "exec:COMMAND", About: "Any program that takes the path of a zoo.cfg.",
		OfHost: true, Program: cluster.ParseCommand,
	}}
}

// Parse reads a scenario's server.
func Parse(server string) (kind Kind, argument string, err error) {
	name, argument, hasColon := strings.Cut(server, ":")
	var names []string
	for _, kind := range All() {
		if known, _, takesOne := strings.Cut(kind.Name, ":"); known == name && takesOne == hasColon && takesOne == (argument != "") {
			return kind, argument, nil
		}
		names = append(names, kind.Name)
	}
	return Kind{}, "", scenario.Unknown("server", server, names)
}

// Of is the kind of a scenario's server, or the zero Kind if Parse refuses that.
func Of(s scenario.Scenario) Kind {
	kind, _, _ := Parse(s.Server)
	return kind
}
