package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
)

// mountable has each enginePath at which an engine was seen to have our file, since every trial asks.
var mountable sync.Map

type enginePath struct{ engine, path string }

// CanMount says why the engine's containers cannot run programs from these paths of
// this machine, or returns nil if they can.
func (e *Engine) CanMount(ctx context.Context, paths []string) error {
	if !e.isNative() {
		return fmt.Errorf("programs of this %s/%s machine cannot run in linux/%s containers", runtime.GOOS, runtime.GOARCH, e.version.Arch)
	}
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	if !slices.ContainsFunc(e.version.Components, func(c system.ComponentVersion) bool {
		return c.Details["KernelVersion"] == strings.TrimSpace(string(release))
	}) {
		return fmt.Errorf("the Docker engine at %s is on another machine, and cannot mount this one's programs", e.api.DaemonHost())
	}
	untried := slices.DeleteFunc(readOnlyMounts(paths), func(m mount.Mount) bool {
		_, seen := mountable.Load(enginePath{e.api.DaemonHost(), m.Source})
		return seen
	})
	if len(untried) == 0 {
		return nil
	}
	releaseImage := Hold()
	return errors.Join(e.tryMounts(ctx, untried), releaseImage())
}

// tryMounts compares what a container gets with what we have. The engine takes a mount's
// source from its own files, which are not ours if either of us is in a container.
func (e *Engine) tryMounts(ctx context.Context, mounts []mount.Mount) (err error) {
	own, err := e.image(ctx)
	if err != nil {
		return err
	}
	change, cancel := changing()
	defer cancel()
	// The container need not start: the engine mounts its files to answer for them.
	created, err := e.api.ContainerCreate(change, client.ContainerCreateOptions{
		Config:     &container.Config{Image: own.name, Entrypoint: own.command, Labels: labels()},
		HostConfig: &container.HostConfig{NetworkMode: "none", Mounts: mounts}, Name: newName() + "-mounts",
	})
	if errdefs.IsInvalidArgument(err) {
		return e.otherFiles(err)
	} else if err != nil {
		return fmt.Errorf("mounting this machine's programs in a container: %w", err)
	}
	defer func() { err = errors.Join(err, e.removeContainer(change, created.ID)) }()
	for _, m := range mounts {
		// A folder's time moves on as files are made in it, so theirs must lie between two readings of ours.
		before, beforeErr := os.Stat(m.Source)
		theirs, theirErr := e.api.ContainerStatPath(ctx, created.ID, client.ContainerStatPathOptions{Path: m.Target})
		after, afterErr := os.Stat(m.Source)
		if err := errors.Join(beforeErr, theirErr, afterErr); err != nil {
			return fmt.Errorf("mounting %s in a container: %w", m.Source, err)
		}
		if theirs.Stat.Mode != after.Mode() || theirs.Stat.Mtime.Before(before.ModTime()) || theirs.Stat.Mtime.After(after.ModTime()) {
			return e.otherFiles(fmt.Errorf("its %s is not the one here", m.Source))
		}
		mountable.Store(enginePath{e.api.DaemonHost(), m.Source}, true)
	}
	return nil
}

func (e *Engine) otherFiles(evidence error) error {
	return fmt.Errorf("the Docker engine at %s has other files than zkchaos, as when one of them is in a container, and so cannot mount this machine's programs (%w)",
		e.api.DaemonHost(), evidence)
}
