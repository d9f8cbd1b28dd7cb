package main

import (
	"github.com/spf13/cobra"

	"github.com/zkchaos/zkchaos/cluster"
)

func cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove what killed runs left behind",
		Long: `Remove the containers, networks, images and temporary folders of runs that are over.
A live run, saved results and anything that zkchaos did not make are left alone.`,
		Example: "  zkchaos clean",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			removed, err := cluster.Clean(cmd.Context())
			for _, thing := range removed {
				cmd.Println("Removed", thing)
			}
			if len(removed) == 0 && err == nil {
				cmd.Println("Nothing was left behind.")
			}
			return err
		},
	}
}
