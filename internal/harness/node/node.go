// Package node lets the running binary be each process of a trial: agent, driver
// or bundled server.
package node

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/internal/server"
	"github.com/zkchaos/zkchaos/workloads"
)

// marker is the first argument of such a process. An argument, unlike an
// environment variable, does not pass on to a user's program.
const marker = "__node"

// Driver is the program of a Go driver, with a planted bug or none.
func Driver(use, bug string) cluster.Program {
	return cluster.Program{Command: []string{cluster.Self, marker, "driver", use, bug}}
}

// Server is the program of the bundled server, with a planted bug or none.
func Server(bug string) cluster.Program {
	return cluster.Program{Command: []string{cluster.Self, marker, "server", bug}, Control: true}
}

// Main plays the part that the process's arguments name, and exits. It returns
// at once if they name none.
func Main() {
	if len(os.Args) < 3 || os.Args[1] != marker {
		return
	}
	if err := play(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func play(part string, args []string) error {
	switch {
	case part == "agent":
		return cluster.Agent(frugalInput(), os.Stdout)
	case part == "driver" && len(args) == 2:
		return workloads.Serve(args[0], args[1], frugalInput(), os.Stdout, os.Stderr)
	case part == "own" && len(args) == 1 && own[args[0]] != nil:
		return own[args[0]](frugalInput(), os.Stdout, os.Stderr)
	case part == "server" && len(args) == 2:
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer stop()
		return server.Run(ctx, server.Options{Bug: args[0], Config: args[1], Log: os.Stderr, Control: os.Stdin, Answers: os.Stdout})
	}
	return fmt.Errorf("%s %s %q is no part of a trial", marker, part, args)
}
