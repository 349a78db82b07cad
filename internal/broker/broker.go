// Package broker is an embedded, single-node broker that speaks Kafka's protocol,
// and fails on request. It serves demonstrations and tests, not production.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	defaultPartitions = 4
	minSessionTimeout = 100 * time.Millisecond
)

// Options shape a Broker. The zero value keeps everything in memory, on any free port.
type Options struct {
	// Dir, if set, holds topics, acknowledged records and committed offsets, which then survive a crash.
	Dir string
	// IP is the address to listen on, which clients are also told to connect to; nil is 127.0.0.1.
	IP net.IP
	// Port is the port to listen on; 0 is any.
	Port int
	// Partitions is the default for new topics; 0 is 4.
	Partitions int
	// AutoCreateTopics creates a topic when a client that allows it first asks for one.
	AutoCreateTopics bool
}

// A Broker is safe for concurrent use.
type Broker struct {
	cluster  *kfake.Cluster
	listener *listener
	refusals lottery
	lostAcks lottery
	close    func()
}

// Start returns a broker that accepts connections.
func Start(opts Options) (*Broker, error) {
	unlock, err := lockDir(opts.Dir)
	if err != nil {
		return nil, err
	}
	listener, err := listen(opts.IP, opts.Port)
	if err != nil {
		unlock()
		return nil, fmt.Errorf("start the embedded broker: %w", err)
	}
	cluster, err := kfake.NewCluster(opts.forCluster(listener)...)
	if err != nil {
		_ = listener.Close()
		unlock()
		return nil, fmt.Errorf("start the embedded broker: %w", err)
	}
	b := &Broker{cluster: cluster, listener: listener}
	b.close = sync.OnceFunc(func() {
		_ = listener.Close() // First, because it waits for topics being created.
		cluster.Close()
		unlock()
	})
	b.installFaults()
	listener.serve(func(request []byte) {
		if opts.AutoCreateTopics {
			b.createRequestedTopics(request)
		}
	})
	return b, nil
}

func (o Options) forCluster(l net.Listener) []kfake.Opt {
	opts := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return l, nil }),
		kfake.DefaultNumPartitions(cmp.Or(o.Partitions, defaultPartitions)),
		kfake.GroupMinSessionTimeout(minSessionTimeout),
	}
	if o.Dir != "" {
		opts = append(opts, kfake.DataDir(o.Dir), kfake.SyncWrites())
	}
	return opts
}

// Addrs lists the addresses for a client's broker setting.
func (b *Broker) Addrs() []string { return []string{b.listener.Addr().String()} }

// Cluster gives access to what this package does not wrap. It must not be used after Close.
func (b *Broker) Cluster() *kfake.Cluster { return b.cluster }

// CreateTopic creates a topic, and leaves one that exists as it is. Zero partitions is the default.
func (b *Broker) CreateTopic(name string, partitions int, configs map[string]string) error {
	err := b.cluster.CreateTopic(name, int32(partitions), configs)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("create topic %q: %w", name, err)
	}
	return nil
}

// AnswerFetchesWithin shortens the wait of a fetch that finds nothing. A consumer can neither add a partition nor stop during one.
func (b *Broker) AnswerFetchesWithin(limit time.Duration) {
	b.cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fetch := request.(*kmsg.FetchRequest)
		fetch.MaxWaitMillis = min(fetch.MaxWaitMillis, int32(limit.Milliseconds()))
		return nil, nil, false // the cluster answers it, and asks here again for the next
	})
}

// Close drops the connections and frees the port and the directory. It may be called again.
func (b *Broker) Close() { b.close() }
