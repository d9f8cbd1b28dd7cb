// Package server is the bundled ZooKeeper server.
package server

import (
	"context"
	"errors"
	"io"
)

// Options says how to run a server.
type Options struct {
	// Config is the path of a zoo.cfg.
	Config string
	// Bug names one of Bugs to plant, or is empty.
	Bug string
	// Log receives the server's log.
	Log io.Writer
	// Control, if set, gives commands that inject disk and clock faults, one a line.
	Control io.Reader
	// Answers receives one line for each command.
	Answers io.Writer
}

// Bug describes a defect that can be planted in the server.
type Bug struct{ Name, About, Workload, Nemesis, Property string }

// Bugs lists the defects that can be planted.
func Bugs() []Bug { return nil }

// Run serves until ctx ends.
func Run(context.Context, Options) error { return errors.New("the bundled server is not built yet") }
