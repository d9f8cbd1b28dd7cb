package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/internal/harness/campaign/batch"
	"github.com/zkchaos/zkchaos/internal/scenario"
	"github.com/zkchaos/zkchaos/workloads"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what can run on this machine, and what to install for the rest",
		Long: `Look for Docker, Apache ZooKeeper, kazoo and Curator. All are optional: the local
runtime, the bundled server and the Go clients need nothing, so this exits 0.`,
		Example: "  zkchaos doctor",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.Print(versionLine(), "\n")
			columns := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, part := range parts {
				if detail, err := part.find(cmd.Context()); err != nil {
					fmt.Fprintf(columns, "%s\tmissing\t%v\n", part.flag, err)
				} else {
					fmt.Fprintf(columns, "%s\tok\t%s\n", part.flag, detail)
				}
			}
			pool := batch.NewPool(0)
			fmt.Fprintf(columns, "\nTrials side by side, unless --parallel says otherwise: %d on the bundled server, %d on Apache.\n",
				pool.Width(scenario.Scenario{}), pool.Width(scenario.Scenario{Server: "apache"}))
			return columns.Flush()
		},
	}
}

// parts are what a trial may need, each with a way to find it or to say how to get it.
var parts = []struct {
	flag string
	find func(context.Context) (detail string, err error)
}{
	{"--runtime local", builtIn},
	{"--runtime docker", findDocker},
	{"--server bundled", builtIn},
	{"--server apache", func(context.Context) (string, error) {
		program, err := cluster.Apache()
		return runBy(program.Command), err
	}},
	{"--client reference", builtIn},
	{"--client go-zk", builtIn},
	{"--client kazoo", findLibrary("kazoo")},
	{"--client curator", findLibrary("curator")},
}

func builtIn(context.Context) (string, error) { return "built in", nil }

// findDocker asks as a run does, since an engine that answers may still be unable to run this binary.
func findDocker(ctx context.Context) (string, error) {
	if _, _, err := cluster.PickRuntime(ctx, cluster.Docker); err != nil {
		return "", err
	}
	return cluster.EngineVersion(ctx)
}

func findLibrary(name string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		launch, err := workloads.Driver(ctx, name, "", "", false)
		return runBy(launch.Command), err
	}
}

func runBy(command []string) string {
	if len(command) == 0 {
		return ""
	}
	return "run by " + command[0]
}
