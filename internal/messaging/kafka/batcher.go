package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
)

// requestsInFlight to one broker. Records gather meanwhile, and fewer, larger requests cost both sides less.
const requestsInFlight = 2

// longestIdle is well below the time after which brokers hang up, which would cost a run an attempt.
const longestIdle = time.Minute

// batcher sends each run of an aggregate's records within one record batch, which Kafka appends
// whole or not at all. No producer promises that: after refusing one record, sarama's sends the next.
// Runs that wait for the same partition share the batch.
type batcher struct {
	client sarama.Client
	// batchBytes bounds one partition's batch, and requestBytes all of a request.
	batchBytes, requestBytes int
	working                  sync.WaitGroup

	mu      sync.Mutex
	leaders map[*sarama.Broker]*leaderQueue
}

type leaderQueue struct {
	waiting []*waitingRun
	senders int
	usedAt  time.Time
}

type partitionID struct {
	topic  string
	number int32
}

type waitingRun struct {
	ctx     context.Context // its sender's, who may give up
	to      partitionID
	records []*sarama.Record
	bytes   int
	verdict chan error
}

func (b *batcher) send(ctx context.Context, run []messaging.Record) error {
	w := &waitingRun{ctx: ctx, verdict: make(chan error, 1), records: make([]*sarama.Record, len(run))}
	key := []byte(run[0].Key)
	for i, record := range run {
		headers := recordHeaders(record.Message)
		w.records[i] = &sarama.Record{Key: key, Value: record.Message.Payload, Headers: make([]*sarama.RecordHeader, len(headers))}
		for j := range headers {
			w.records[i].Headers[j] = &headers[j]
		}
		w.bytes += requestBytesOf(record)
	}
	b.working.Go(func() { // finding the leader takes no context
		leader, err := b.route(w, run[0].Topic, key)
		if err != nil {
			w.verdict <- err
		} else if queue := b.enqueue(leader, w); queue != nil {
			for runs := b.take(queue); runs != nil; runs = b.take(queue) {
				b.produce(leader, runs)
			}
		}
	})
	select {
	case err := <-w.verdict:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *batcher) route(w *waitingRun, topic string, key []byte) (*sarama.Broker, error) {
	partitions, err := b.client.Partitions(topic)
	if err != nil {
		return nil, err
	}
	choice, err := b.client.Config().Producer.Partitioner(topic).Partition(&sarama.ProducerMessage{Topic: topic, Key: sarama.ByteEncoder(key)}, int32(len(partitions)))
	if err != nil {
		return nil, err
	}
	w.to = partitionID{topic, partitions[choice]}
	return b.client.Leader(topic, w.to.number)
}

// enqueue returns the queue if the caller is to be one of its senders.
func (b *batcher) enqueue(leader *sarama.Broker, w *waitingRun) *leaderQueue {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.leaders[leader] == nil {
		b.leaders[leader] = &leaderQueue{}
	}
	queue := b.leaders[leader]
	if queue.senders == 0 && !queue.usedAt.IsZero() && time.Since(queue.usedAt) > longestIdle {
		_ = leader.Close() // the next request opens it again
	}
	queue.usedAt = time.Now()
	if queue.waiting = append(queue.waiting, w); queue.senders == requestsInFlight {
		return nil
	}
	queue.senders++
	return queue
}

// take returns the oldest runs that fit one request. With none, the caller is no longer a sender.
func (b *batcher) take(queue *leaderQueue) (runs []*waitingRun) {
	b.mu.Lock()
	defer b.mu.Unlock()
	total, batches := 0, map[partitionID]int{}
	queue.waiting = slices.DeleteFunc(queue.waiting, func(w *waitingRun) bool {
		if w.ctx.Err() != nil {
			return true
		} else if batch := batches[w.to]; total > 0 && total+w.bytes > b.requestBytes || batch > 0 && batch+w.bytes > b.batchBytes {
			return false
		}
		runs, total, batches[w.to] = append(runs, w), total+w.bytes, batches[w.to]+w.bytes
		return true
	})
	if runs == nil {
		queue.senders--
	}
	return runs
}

func (b *batcher) produce(leader *sarama.Broker, runs []*waitingRun) {
	var response *sarama.ProduceResponse
	answered := make(chan error, 1)
	_ = leader.Open(b.client.Config()) // it is open unless an earlier request has failed
	err := leader.AsyncProduce(b.request(runs), func(answer *sarama.ProduceResponse, err error) {
		response = answer
		answered <- err
	})
	if err == nil {
		err = <-answered
	}
	if err != nil {
		_ = leader.Close()
	}
	verdicts, failed := make([]error, len(runs)), map[string]bool{}
	for i, w := range runs {
		if verdicts[i] = err; err == nil {
			verdicts[i] = verdictOn(response, w.to)
		}
		if verdicts[i] == nil {
			w.verdict <- nil
		} else if !failed[w.to.topic] && !refusesWholeBatch(verdicts[i]) {
			failed[w.to.topic] = true
			_ = b.client.RefreshMetadata(w.to.topic) // the leader may have moved; if this fails, so does the next try
		}
	}
	for i, w := range runs {
		if verdicts[i] != nil {
			w.verdict <- verdicts[i]
		}
	}
}

func verdictOn(response *sarama.ProduceResponse, p partitionID) error {
	block := response.GetBlock(p.topic, p.number)
	if block == nil {
		return sarama.ErrIncompleteResponse
	} else if !errors.Is(block.Err, sarama.ErrNoError) {
		return block.Err
	}
	return nil
}

// request has one batch for each partition, since AddBatch would replace an earlier one.
func (b *batcher) request(runs []*waitingRun) *sarama.ProduceRequest {
	cfg, now := &b.client.Config().Producer, time.Now().Truncate(time.Millisecond)
	// Version 7 is the first with zstd. sarama lowers it for an older broker.
	request := &sarama.ProduceRequest{Version: 7, RequiredAcks: cfg.RequiredAcks, Timeout: int32(cfg.Timeout.Milliseconds())}
	batches := map[partitionID]*sarama.RecordBatch{}
	for _, w := range runs {
		batch := batches[w.to]
		if batch == nil {
			batch = &sarama.RecordBatch{
				Version: 2, Codec: cfg.Compression, CompressionLevel: cfg.CompressionLevel,
				FirstTimestamp: now, MaxTimestamp: now, ProducerID: -1, ProducerEpoch: -1,
			}
			batches[w.to] = batch
			request.AddBatch(w.to.topic, w.to.number, batch)
		}
		for _, record := range w.records {
			record.OffsetDelta, batch.LastOffsetDelta = int64(len(batch.Records)), int32(len(batch.Records))
			batch.Records = append(batch.Records, record)
		}
	}
	return request
}

// close needs the connections to have been cut.
func (b *batcher) close() {
	b.working.Wait()
	for leader := range b.leaders { // the client may have dropped one
		_ = leader.Close()
	}
	_ = b.client.Close()
}
