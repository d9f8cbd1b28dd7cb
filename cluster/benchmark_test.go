package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

var fiveClients = []string{"a", "b", "c", "d", "e"}

// setUpAndTearDown takes a default trial's cluster from nothing to running clients, and back.
func setUpAndTearDown(b *testing.B, runtime string) {
	c, err := cluster.Start(b.Context(), config(runtime, 3, fiveClients...))
	if err != nil {
		b.Fatal(err)
	}
	for _, name := range fiveClients {
		err = errors.Join(err, c.Launch(b.Context(), name))
	}
	if err := errors.Join(err, c.Close()); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkSetUpLocal(b *testing.B) {
	for b.Loop() {
		setUpAndTearDown(b, cluster.Local)
	}
}

// BenchmarkSetUpDocker takes turns with as many bare containers: the same image on
// the engine's default network, started side by side and removed at once.
func BenchmarkSetUpDocker(b *testing.B) {
	testenv.Need(b, testenv.Docker)
	engine, err := client.New(client.FromEnv)
	if err != nil {
		b.Fatal(err)
	}
	defer engine.Close()
	idle := idleContainer(b, engine)

	var ours, bare time.Duration
	for b.Loop() {
		began := time.Now()
		setUpAndTearDown(b, cluster.Docker)
		between := time.Now()
		if err := runBare(b.Context(), engine, idle, 3+1+len(fiveClients)); err != nil {
			b.Fatal(err)
		}
		ours, bare = ours+between.Sub(began), bare+time.Since(between)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "cluster-s")
	b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(float64(ours)/float64(bare), "ratio")
}

// idleContainer describes a container of the nodes' image that only waits.
func idleContainer(b *testing.B, engine *client.Client) *container.Config {
	c, err := cluster.Start(b.Context(), config(cluster.Docker, 1))
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	running, err := engine.ContainerList(b.Context(), client.ContainerListOptions{})
	for _, node := range running.Items {
		if strings.Contains(node.Labels["zkchaos"], fmt.Sprintf("-%d-", os.Getpid())) {
			command := strings.Fields(node.Command)
			command[len(command)-1] = "idle"
			return &container.Config{Image: node.Image, Entrypoint: command, OpenStdin: true}
		}
	}
	b.Fatalf("found none of the cluster's containers: %v", err)
	return nil
}

func runBare(ctx context.Context, engine *client.Client, config *container.Config, count int) error {
	ids := make([]string, count)
	var starting, removing errgroup.Group
	for i := range ids {
		starting.Go(func() error {
			created, err := engine.ContainerCreate(ctx, client.ContainerCreateOptions{Config: config, HostConfig: nil})
			ids[i] = created.ID
			_, startErr := engine.ContainerStart(ctx, created.ID, client.ContainerStartOptions{})
			return errors.Join(err, startErr)
		})
	}
	err := starting.Wait()
	for _, id := range ids {
		removing.Go(func() error {
			_, err := engine.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true})
			return err
		})
	}
	return errors.Join(err, removing.Wait())
}
