package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// ClusterOptions shape a Cluster.
type ClusterOptions struct {
	// Nodes is how many; 0 is 1. With three, topics default to three replicas, two of them in sync.
	Nodes int
	// Properties are added to each node's server.properties, and override ours.
	Properties map[string]string
	// Features are given as name=level when the storage is formatted.
	Features []string
	// Proxied gives each node a second listener behind a proxy, for ProxiedAddrs and its faults.
	Proxied bool
}

// A Cluster is a throwaway Apache Kafka on loopback. It is removed by Close, or when this
// process ends. Its nodes count from 0, and a node's number is its broker id.
type Cluster struct {
	dir   *proctest.ScratchDir
	nodes []*node

	refusals, lostAcks odds
}

// StartCluster returns once every node serves clients. ctx bounds only the start.
func StartCluster(ctx context.Context, opts ClusterOptions) (*Cluster, error) {
	jars, err := Jars(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := proctest.NewScratchDir("millrace-kafka-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir}
	for range max(opts.Nodes, 1) {
		if err := c.addNode(jars, opts.Proxied); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	if err := c.boot(ctx, opts); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) addNode(jars string, proxied bool) (err error) {
	id := len(c.nodes)
	n := &node{id: id, dir: filepath.Join(c.dir.Path, strconv.Itoa(id)), jars: jars}
	c.nodes = append(c.nodes, n)
	for _, address := range []*string{&n.broker, &n.controller, &n.behindProxy} {
		if *address, err = reserveAddress(); err != nil {
			return err
		}
	}
	if proxied {
		n.proxy, err = c.startProxy(n.behindProxy)
	}
	return err
}

// boot starts the nodes together, because none is ready until a majority runs.
func (c *Cluster) boot(ctx context.Context, opts ClusterOptions) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range c.nodes {
		group.Go(func() error {
			if err := n.configure(c.nodes, opts.Properties); err != nil {
				return err
			}
			if err := n.format(ctx, opts.Features); err != nil {
				return err
			}
			return n.start(ctx)
		})
	}
	return group.Wait()
}

// Addrs lists every node's address for clients, whether it runs or not.
func (c *Cluster) Addrs() []string {
	addrs := make([]string, len(c.nodes))
	for i, n := range c.nodes {
		addrs[i] = n.broker
	}
	return addrs
}

// DataDir is where a node keeps its logs, for a test that cuts one short while the node is down.
func (c *Cluster) DataDir(node int) string { return c.nodes[node].dataDir() }

// Kill ends a node with SIGKILL.
func (c *Cluster) Kill(node int) { c.nodes[node].process.Kill() }

// Stop shuts a node down cleanly, handing its partitions over first.
func (c *Cluster) Stop(ctx context.Context, node int) error {
	process := c.nodes[node].process
	if err := process.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stop Kafka node %d: %w", node, err)
	}
	_, err := process.Wait(ctx)
	return err
}

// Start brings a node back with its ports and data. It returns once the node serves clients,
// which needs a majority of the nodes to run: after they were all down, call it for each at once.
func (c *Cluster) Start(ctx context.Context, node int) error {
	select {
	case <-c.nodes[node].process.Exited():
		return c.nodes[node].start(ctx)
	default:
		return fmt.Errorf("start Kafka node %d: it is running", node)
	}
}

// Close kills the nodes and deletes their data.
func (c *Cluster) Close() error {
	for _, n := range c.nodes {
		if n.process != nil {
			n.process.Kill()
		}
		if n.proxy != nil {
			n.proxy.Close()
		}
	}
	return c.dir.Remove()
}
