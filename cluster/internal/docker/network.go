package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/client"
)

// Network is the internal network of one cluster, on which it runs containers.
type Network struct {
	engine  *Engine
	name    string
	image   func() (*ownImage, error)
	release func() error
}

// creating orders this process's calls, of which an engine may give two the same subnet.
var creating sync.Mutex

// NewNetwork makes a network. If the engine is out of subnets it takes back those
// of dead runs, and waits a while for those of live ones.
func (e *Engine) NewNetwork(ctx context.Context) (*Network, error) {
	n := &Network{engine: e, name: newName(), release: Hold()}
	n.image = sync.OnceValues(func() (*ownImage, error) { return e.image(ctx) })
	var importing sync.WaitGroup
	importing.Go(func() { _, _ = n.image() }) // Run reports its error
	err := n.createWhenPossible(ctx)
	importing.Wait()
	if err != nil {
		return nil, errors.Join(err, n.release())
	}
	return n, nil
}

func newName() string { return "zkchaos-" + strings.ToLower(rand.Text()[:10]) }

func (n *Network) createWhenPossible(ctx context.Context) error {
	for deadline := time.Now().Add(changeTime); ; {
		err := n.create()
		if err == nil {
			return nil
		}
		if !strings.Contains(err.Error(), "address pool") {
			return fmt.Errorf("making a Docker network: %w", err)
		}
		removed, _ := n.engine.Clean(ctx)
		ours, _ := n.engine.api.NetworkList(ctx, client.NetworkListOptions{Filters: labelled()})
		if len(removed)+len(ours.Items) == 0 || time.Now().After(deadline) {
			return fmt.Errorf("making a Docker network: %w; lower --parallel, remove unused networks, or use --runtime local", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func (n *Network) create() error {
	creating.Lock()
	defer creating.Unlock()
	ctx, cancel := changing()
	defer cancel()
	_, err := n.engine.api.NetworkCreate(ctx, n.name, client.NetworkCreateOptions{Driver: "bridge", Internal: true, Labels: labels()})
	return err
}

// ReachesHost reports whether this machine has an interface on the network, so
// that what it sends to the containers' addresses goes to them and nowhere else.
func (n *Network) ReachesHost(ctx context.Context) (bool, error) {
	details, err := n.engine.api.NetworkInspect(ctx, n.name, client.NetworkInspectOptions{})
	if err != nil {
		return false, err
	}
	interfaces, err := net.Interfaces()
	return slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Name == fmt.Sprintf("br-%.12s", details.Network.ID) }), err
}

// Remove removes the network, once its containers are gone.
func (n *Network) Remove() error {
	ctx, cancel := changing()
	defer cancel()
	err := n.engine.removeNetwork(ctx, n.name)
	if errors.Is(err, errMiscounted) {
		err = nil // That takes nothing from the trial's verdict, and Clean will tell of it.
	}
	return errors.Join(err, n.release())
}

// An overloaded engine can lose count of a network's endpoints, and counts again only when it starts.
var errMiscounted = errors.New("the engine counts a container on it that is gone: restart the engine")

func (e *Engine) removeNetwork(ctx context.Context, name string) error {
	_, err := e.api.NetworkRemove(ctx, name, client.NetworkRemoveOptions{})
	if unlessGone(err) != nil && strings.Contains(err.Error(), "active endpoints") {
		if details, failed := e.api.NetworkInspect(ctx, name, client.NetworkInspectOptions{}); failed == nil && len(details.Network.Containers) == 0 {
			return errMiscounted
		}
	}
	return unlessGone(err)
}
