package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
)

// Spec describes a container whose first process is this binary.
type Spec struct {
	Name string
	Args []string
	// Image is the user's image to run in, or empty for our own.
	Image string
	// Mounts are paths of the host, shown read-only in the same place.
	Mounts []string
	Stderr io.Writer
}

// Container is a running container. Reading gives its standard output, and
// writing goes to its standard input. It ends and is removed when that closes.
type Container struct {
	// Self is the command that runs this binary in the container.
	Self []string

	engine *Engine
	id     string
	stream client.ContainerAttachResult
	stdout *io.PipeReader
}

// Run starts a container on the network.
func (n *Network) Run(spec Spec) (*Container, error) {
	ctx, cancel := changing()
	defer cancel()
	own, err := n.image()
	if err != nil {
		return nil, err
	}
	config, host := n.configure(spec, own)
	if spec.Image != "" {
		volumes, err := n.engine.volumesOf(ctx, spec.Image)
		if err != nil {
			return nil, err
		}
		config.Image, host.Mounts = spec.Image, append(host.Mounts, volumes...)
	}
	created, err := n.engine.api.ContainerCreate(ctx, client.ContainerCreateOptions{Config: config, HostConfig: host, Name: n.name + "-" + spec.Name})
	if err != nil {
		return nil, err
	}
	c := &Container{Self: own.command, engine: n.engine, id: created.ID}
	if spec.Image != "" {
		err = c.install(ctx, own.bundle)
	}
	if err == nil {
		err = c.start(ctx, spec.Stderr)
	}
	if err != nil {
		return nil, errors.Join(err, c.Remove())
	}
	return c, nil
}

func (n *Network) configure(spec Spec, own *ownImage) (*container.Config, *container.HostConfig) {
	return &container.Config{
			Image:       own.name,
			Entrypoint:  slices.Concat(own.command, spec.Args),
			User:        "0", // only root can use NET_ADMIN
			Labels:      labels(),
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
			OpenStdin:   true, StdinOnce: true,
			AttachStdin: true, AttachStdout: true, AttachStderr: true,
		}, &container.HostConfig{
			NetworkMode: container.NetworkMode(n.name),
			AutoRemove:  true,
			CapAdd:      []string{"NET_ADMIN"},
			Mounts:      readOnlyMounts(spec.Mounts),
			Tmpfs:       map[string]string{NodeDir: "exec"},
			// The stream carries session passwords, which the engine must not keep.
			LogConfig: container.LogConfig{Type: "none"},
		}
}

// volumesOf declares the volumes of a user's image, which would otherwise lack our label.
func (e *Engine) volumesOf(ctx context.Context, image string) ([]mount.Mount, error) {
	details, err := e.api.ImageInspect(ctx, image)
	if errdefs.IsNotFound(err) {
		return nil, fmt.Errorf("the Docker engine has no image %q; build it, or fetch it with docker pull", image)
	}
	if err != nil || details.Config == nil {
		return nil, err
	}
	var volumes []mount.Mount
	for path := range details.Config.Volumes {
		volumes = append(volumes, mount.Mount{Type: mount.TypeVolume, Target: path, VolumeOptions: &mount.VolumeOptions{Labels: labels()}})
	}
	return volumes, nil
}

func (c *Container) install(ctx context.Context, b *bundle) error {
	archive := b.archive()
	defer archive.Close()
	_, err := c.engine.api.CopyToContainer(ctx, c.id, client.CopyToContainerOptions{DestinationPath: "/", Content: archive})
	return err
}

func (c *Container) start(ctx context.Context, stderr io.Writer) (err error) {
	c.stream, err = c.engine.api.ContainerAttach(ctx, c.id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	var stdout *io.PipeWriter
	c.stdout, stdout = io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(stdout, stderr, c.stream.Reader)
		stdout.CloseWithError(err)
	}()
	_, err = c.engine.api.ContainerStart(ctx, c.id, client.ContainerStartOptions{})
	return err
}

func (c *Container) Read(p []byte) (int, error)  { return c.stdout.Read(p) }
func (c *Container) Write(p []byte) (int, error) { return c.stream.Conn.Write(p) }

// Remove kills the container if it still runs, and returns once it is gone.
func (c *Container) Remove() error {
	if c.stdout != nil {
		c.stream.Close()
		c.stdout.Close()
	}
	ctx, cancel := changing()
	defer cancel()
	return c.engine.removeContainer(ctx, c.id)
}

func (e *Engine) removeContainer(ctx context.Context, id string) error {
	_, err := e.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if !errdefs.IsConflict(err) {
		return unlessGone(err)
	}
	// The engine is already removing it.
	wait := e.api.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
	select {
	case <-wait.Result:
		return nil
	case err := <-wait.Error:
		return unlessGone(err)
	}
}
