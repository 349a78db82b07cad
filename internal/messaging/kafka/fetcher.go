package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// fetchBytes bounds an answer on the wire, and so the surprise when records begin to expand
	// more than they did. Kafka still sends its first batch whole. sarama names a request's
	// partitions in random order, so each gets its turn at being first.
	fetchBytes = 128 << 10
	// fetchVersion is the first that allows zstd.
	fetchVersion = 10

	shortestPoll, longestPoll = 5 * time.Millisecond, 500 * time.Millisecond
)

// fetcher reads a session's partitions, with one request at a time to each of their leaders.
type fetcher struct {
	of      *subscription
	topic   string
	client  sarama.Client // its connections are cut when the session ends
	rejoin  func()
	share   int
	feeds   map[int32]*feed
	running sync.WaitGroup

	mu      sync.Mutex
	leaders map[*sarama.Broker]*leader
	held    int
}

// leader is a broker that some of the session's partitions are fetched from.
type leader struct {
	broker *sarama.Broker
	wanted wait.Signal
	// stirred is when a partition last came here or filled up. A fetch that waits for records cannot
	// take on another partition, so it waits only for as long as things have been calm.
	stirred time.Time
	checked time.Time // belongs to poll
}

// newFetcher fetches no partition until it is started. The caller calls close once ctx has ended.
func newFetcher(ctx context.Context, of *subscription, partitions []int32) (*fetcher, error) {
	cfg := of.Kafka.ClientConfig(ctx, of.readTimeout())
	cfg.Metadata.AllowAutoTopicCreation = false
	client, err := sarama.NewClient(of.Kafka.addresses(), cfg)
	if err != nil {
		return nil, err
	}
	f := &fetcher{
		of: of, topic: of.Topic, client: client, rejoin: of.rejoin, share: min(largestShare, aheadBytes/len(partitions)),
		feeds: map[int32]*feed{}, leaders: map[*sarama.Broker]*leader{},
	}
	for _, partition := range partitions {
		f.feeds[partition] = &feed{partition: partition, ask: firstAsk, out: make(chan *sarama.ConsumerMessage), arrived: wait.NewSignal()}
	}
	return f, nil
}

func (f *fetcher) close() {
	f.running.Wait()
	_ = f.client.Close()
}

func (f *fetcher) start(ctx context.Context, partition int32, offset int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.feeds[partition]
	p.afterRecords, p.next = offset, offset
	f.running.Go(func() { f.pass(ctx, p) })
	f.running.Go(func() { f.locate(ctx, p, nil) })
}

// locate hands a partition to its leader, and has the partition's failures to itself until then.
// err is why the last leader gave it up.
func (f *fetcher) locate(ctx context.Context, p *feed, err error) {
	for ctx.Err() == nil {
		if err != nil {
			if p.failures++; p.failures > 1 { // one is routine, as when a leader moves
				f.of.troubled(fmt.Errorf("partition %d cannot be fetched: see `millrace doctor`: %w", p.partition, err))
			}
			if !wait.Sleep(ctx, messaging.ConsumeBackoff(p.failures)) {
				return
			}
			_ = f.client.RefreshMetadata(f.topic) // it also fails for another partition's lack of a leader
		}
		var broker *sarama.Broker
		if broker, p.epoch, err = f.client.LeaderAndEpoch(f.topic, p.partition); err == nil {
			f.assign(ctx, p, broker)
			return
		}
	}
}

func (f *fetcher) assign(ctx context.Context, p *feed, broker *sarama.Broker) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.leaders[broker]
	if l == nil {
		l = &leader{broker: broker, wanted: wait.NewSignal()}
		f.leaders[broker] = l
		f.running.Go(func() { f.poll(ctx, l) })
	}
	p.leader, l.stirred = l, time.Now()
	l.wanted.Raise()
}

func (f *fetcher) poll(ctx context.Context, l *leader) {
	for ctx.Err() == nil {
		request, asked := f.request(l)
		if len(asked) == 0 {
			receive(ctx, l.wanted)
			continue
		}
		response, err := l.broker.Fetch(request)
		if err != nil {
			_ = l.broker.Close() // looking for a leader opens it again
		}
		f.accept(ctx, asked, response, cmp.Or(err, f.stillLeads(l, asked)))
	}
}

// stillLeads goes by the client's metadata, which is renewed each minute. A former leader that is cut
// off from its cluster answers every fetch with no records and no error.
func (f *fetcher) stillLeads(l *leader, asked []*feed) error {
	if time.Since(l.checked) < time.Second {
		return nil
	}
	l.checked = time.Now()
	for _, p := range asked {
		if broker, err := f.client.Leader(f.topic, p.partition); err == nil && broker.ID() != l.broker.ID() {
			return sarama.ErrNotLeaderForPartition
		}
	}
	return nil
}

func (f *fetcher) request(l *leader) (request *sarama.FetchRequest, asked []*feed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	request = &sarama.FetchRequest{
		Version: fetchVersion, MinBytes: 1, MaxBytes: fetchBytes, Isolation: sarama.ReadCommitted, SessionEpoch: -1,
		MaxWaitTime: int32(min(max(time.Since(l.stirred), shortestPoll), longestPoll).Milliseconds()),
	}
	for _, p := range f.feeds {
		if p.leader == l && f.hungry(p) {
			request.AddBlock(f.topic, p.partition, p.next, int32(p.ask), p.epoch)
			asked = append(asked, p)
		}
	}
	return request, asked
}

func (f *fetcher) accept(ctx context.Context, asked []*feed, response *sarama.FetchResponse, failure error) {
	if failure == nil && response.ThrottleTime > 0 && len(response.Blocks) == 0 {
		return // over its quota; sarama delays the next request
	}
	confirm := sync.OnceValue(f.of.topic.confirm)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range asked {
		block, err := (*sarama.FetchResponseBlock)(nil), failure
		if err == nil {
			block, err = blockOf(response, f.topic, p.partition)
		}
		if errors.Is(err, sarama.ErrOffsetOutOfRange) {
			f.of.troubled(fmt.Errorf("partition %d: %w", p.partition, err))
			f.rejoin() // the next session counts the loss
			return
		} else if err != nil {
			p.leader = nil
			f.running.Go(func() { f.locate(ctx, p, err) })
			continue
		}
		got := unpack(block, p.next)
		p.failures, p.end = 0, block.HighWaterMarkOffset
		p.resize(f.share/2, got, got.next >= block.LastStableOffset)
		if len(got.records) == 0 {
			p.next = got.next
		} else if f.keep(p, got, confirm()); !f.hungry(p) {
			p.leader.stirred = time.Now()
		}
	}
}

func blockOf(response *sarama.FetchResponse, topic string, partition int32) (*sarama.FetchResponseBlock, error) {
	block := response.GetBlock(topic, partition)
	if block == nil {
		return nil, sarama.ErrIncompleteResponse
	} else if !errors.Is(block.Err, sarama.ErrNoError) {
		return nil, block.Err
	}
	return block, nil
}
