package cluster

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zkchaos/zkchaos/cluster/internal/agent"
	"github.com/zkchaos/zkchaos/cluster/internal/local"
	"github.com/zkchaos/zkchaos/internal/machine"
	"github.com/zkchaos/zkchaos/internal/scratch"
)

// localRuntime has a child process for each node.
type localRuntime struct{ folder *scratch.Folder }

func (*localRuntime) now() int64 { return machine.OS{}.Monotonic() }

func (r *localRuntime) open(context.Context, []*node) (err error) {
	if r.folder, err = scratch.New("", "nodes"); err != nil {
		return fmt.Errorf("making the nodes' folder: %w", err)
	}
	return nil
}

func (r *localRuntime) spawn(n *node) (runningAgent, []string, error) {
	n.Dir = filepath.Join(r.folder.Path, n.Name)
	binary, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	child, err := local.Spawn(binary, agentArgs, n.log)
	if err != nil {
		return nil, nil, err
	}
	return overStreams(child, child.Remove), []string{binary}, nil
}

func (r *localRuntime) close() error {
	if r.folder == nil {
		return nil
	}
	return r.folder.Remove()
}

// agentProcess is an agent that is reached over its standard input and output.
type agentProcess struct {
	agent.Channel[agent.Message, agent.Request]
	remove func() error
}

func overStreams(streams io.ReadWriter, remove func() error) agentProcess {
	return agentProcess{agent.NewJSONChannel[agent.Message, agent.Request](streams, streams), remove}
}

func (a agentProcess) Remove() error { return a.remove() }
