package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zkchaos/zkchaos/cluster/internal/docker"
	"github.com/zkchaos/zkchaos/cluster/internal/local"
	"github.com/zkchaos/zkchaos/internal/scratch"
)

// stream is a running agent's standard input and output.
type stream interface {
	io.ReadWriter
	// Remove ends the agent, and returns once nothing of it is left.
	Remove() error
}

// site is where a cluster's nodes live: a Docker network, a folder, or both.
type site struct {
	engine  *docker.Engine
	network *docker.Network
	folder  *scratch.Folder
}

func (s *site) open(ctx context.Context, nodes []*node) (err error) {
	var contained []Program
	for _, n := range nodes {
		if n.Contained {
			contained = append(contained, n.program)
		}
	}
	onHost := len(contained) < len(nodes)
	if onHost {
		if s.folder, err = scratch.New("", "nodes"); err != nil {
			return fmt.Errorf("making the nodes' folder: %w", err)
		}
	}
	if len(contained) == 0 {
		return nil
	}
	if s.engine, err = engineFor(ctx, contained); err != nil {
		return withDockerRemedy(err)
	}
	if s.network, err = s.engine.NewNetwork(ctx); err != nil || !onHost {
		return err
	}
	if reaches, err := s.network.ReachesHost(ctx); err != nil || reaches {
		return err
	}
	return errors.New("this machine cannot reach the Docker engine's containers, so it cannot have a tap to them; use --runtime local")
}

// spawn starts the agent of n. It also returns the command that runs this binary there.
func (s *site) spawn(n *node) (agent stream, self []string, err error) {
	if !n.Contained {
		n.Dir = filepath.Join(s.folder.Path, n.Name)
		binary, err := os.Executable()
		if err != nil {
			return nil, nil, err
		}
		child, err := local.Spawn(binary, agentArgs, n.log)
		return child, []string{binary}, err
	}
	n.Dir = docker.NodeDir
	container, err := s.network.Run(docker.Spec{Name: n.Name, Args: agentArgs, Image: n.program.Image, Mounts: n.program.mounts(), Stderr: n.log})
	if err != nil {
		return nil, nil, err
	}
	return container, container.Self, nil
}

func (s *site) close() (err error) {
	if s.network != nil {
		err = s.network.Remove()
	}
	if s.engine != nil {
		err = errors.Join(err, s.engine.Close())
	}
	if s.folder != nil {
		err = errors.Join(err, s.folder.Remove())
	}
	return err
}
