package probe

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/cluster/internal/frames"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// ReadTree returns the tree of server (with "", of any) but for /zookeeper, sorted by
// path, and the zxid of the last reply. It reads behind a write. A node that vanishes
// meanwhile is left out; one that may not be read has no data and no children.
func (p *Probe) ReadTree(ctx context.Context, server string) (tree []history.Znode, zxid int64, err error) {
	err = p.withSession(ctx, server, func(s *session) (err error) {
		tree, err = s.readTree(ctx)
		zxid = s.LastZxid()
		return err
	})
	return tree, zxid, err
}

func (s *session) readTree(ctx context.Context) ([]history.Znode, error) {
	if err := s.barrier(ctx); err != nil {
		return nil, err
	}
	var tree []history.Znode
	for level := []string{"/"}; len(level) > 0; {
		nodes, below, err := s.readLevel(ctx, level)
		if err != nil {
			return nil, err
		}
		tree = append(tree, nodes...)
		level = slices.DeleteFunc(below, func(name string) bool { return name == "/zookeeper" })
	}
	slices.SortFunc(tree, func(a, b history.Znode) int { return strings.Compare(a.Path, b.Path) })
	return tree, nil
}

// readLevel returns the nodes at paths, and the paths of their children.
func (s *session) readLevel(ctx context.Context, paths []string) (nodes []history.Znode, below []string, err error) {
	var requests []wire.Request
	for _, name := range paths {
		requests = append(requests, wire.Request{Op: wire.OpGetData, Path: name}, wire.Request{Op: wire.OpGetChildren2, Path: name})
	}
	replies, err := s.pipeline(ctx, requests, wire.NoNode, wire.NoAuth)
	if err != nil {
		return nil, nil, err
	}
	for i, name := range paths {
		node, list := replies[2*i], replies[2*i+1]
		if node.Err == wire.NoAuth {
			if node, err = s.do(ctx, wire.Request{Op: wire.OpExists, Path: name}, wire.NoNode, wire.NoAuth); err != nil {
				return nil, nil, err
			}
		}
		if node.Err == wire.NoNode {
			continue
		}
		nodes = append(nodes, history.Znode{Path: name, Data: frames.Data(node.Data), Stat: frames.Stat(&node.Stat)})
		for _, child := range list.Children {
			below = append(below, path.Join(name, child))
		}
	}
	return nodes, below, nil
}
