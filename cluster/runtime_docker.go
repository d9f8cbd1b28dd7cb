package cluster

import (
	"context"
	"errors"

	"github.com/zkchaos/zkchaos/cluster/internal/docker"
)

// dockerRuntime has a container for each node, but for a tap on the host.
type dockerRuntime struct {
	localRuntime
	engine  *docker.Engine
	network *docker.Network
}

func (r *dockerRuntime) open(ctx context.Context, nodes []*node) (err error) {
	contained := nodes[0].cluster.config.serverPrograms()
	onHost := false
	for _, n := range nodes {
		if n.Contained {
			contained = append(contained, n.program)
		} else {
			onHost = true
		}
	}
	if onHost {
		if err := r.localRuntime.open(ctx, nodes); err != nil {
			return err
		}
	}
	if r.engine, err = engineFor(ctx, contained); err != nil {
		return withDockerRemedy(err)
	}
	if r.network, err = r.engine.NewNetwork(ctx); err != nil || !onHost {
		return err
	}
	if reaches, err := r.network.ReachesHost(ctx); err != nil || reaches {
		return err
	}
	return errors.New("this machine cannot reach the Docker engine's containers, so it cannot have a tap to them; use --runtime local")
}

func (r *dockerRuntime) spawn(n *node) (runningAgent, []string, error) {
	if !n.Contained {
		return r.localRuntime.spawn(n)
	}
	n.Dir = docker.NodeDir
	container, err := r.network.Run(docker.Spec{Name: n.Name, Args: agentArgs, Image: n.program.Image, Mounts: n.mounts(), Stderr: n.log})
	if err != nil {
		return nil, nil, err
	}
	return overStreams(container, container.Remove), container.Self, nil
}

func (r *dockerRuntime) close() (err error) {
	if r.network != nil {
		err = r.network.Remove()
	}
	if r.engine != nil {
		err = errors.Join(err, r.engine.Close())
	}
	return errors.Join(err, r.localRuntime.close())
}
