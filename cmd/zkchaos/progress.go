package main

import (
	"github.com/spf13/cobra"

	"github.com/zkchaos/zkchaos/reports"
)

// during says what a command is doing, and for how long, until stop is called.
func during(cmd *cobra.Command, task, doing string) (stop func()) {
	return reports.NewProgress(cmd.ErrOrStderr()).Follow(task, func() string { return doing })
}
