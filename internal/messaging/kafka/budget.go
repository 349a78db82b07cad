package kafka

import (
	"sync"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/wait"
)

const (
	// clientBytes of records, decompressed, may be unfinished in all of a client's partitions together.
	clientBytes = 48 << 20
	// lendableBytes is the sum up to which a partition may hold more than an equal share.
	lendableBytes = 32 << 20
	// recordOverhead is about what the structs, header map and context of a waiting event take.
	recordOverhead = 1536
)

// budget divides clientBytes among the partitions that a client owns.
type budget struct {
	mu               sync.Mutex
	partitions, busy int // busy are those that hold anything
	bytes            int
}

// allowance is how much a partition may hold that now holds so much. An equal share is always its own, so hung
// handlers cannot starve it. It may borrow what idle partitions leave, short of a share for one that wakes.
// What was lent to a hung partition does not come back, so the sum can pass clientBytes by lendableBytes.
func (b *budget) allowance(held int) int {
	unused := lendableBytes - (b.bytes - held)
	return max(clientBytes/b.partitions, min(clientBytes/(b.busy+1), unused))
}

// pausable is the part of sarama's claim that its interface leaves out.
type pausable interface {
	Pause()
	Resume()
}

// holding is one partition's part of a budget: the records that were taken from sarama and are not finished.
// It takes them until it is full, and again when a third has gone. The budget's lock guards its fields.
type holding struct {
	*budget
	eased   wait.Signal
	fetches pausable // nil until the partition is read
	sizes   map[int64]int
	held    int
	full    bool
}

func (b *budget) open() *holding {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.partitions++
	return &holding{budget: b, eased: wait.NewSignal(), sizes: map[int64]int{}}
}

func (h *holding) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.change(-h.held)
	h.partitions--
	h.fetches, h.full = nil, false
}

func (h *holding) change(bytes int) {
	if h.held > 0 {
		h.busy--
	}
	if h.held, h.bytes = h.held+bytes, h.bytes+bytes; h.held > 0 {
		h.busy++
	}
}

func (h *holding) steer(fetches pausable) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fetches = fetches
}

// expect stops the partition's fetches if a record will fill it. Once sarama has handed on the last record of an answer,
// it fetches and keeps another, however large.
func (h *holding) expect(record *sarama.ConsumerMessage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fetches != nil && h.held+sizeOf(record) >= h.allowance(h.held) {
		h.fetches.Pause()
	}
}

func (h *holding) take(record *sarama.ConsumerMessage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	size := sizeOf(record)
	h.sizes[record.Offset] = size
	h.change(size)
	h.full = h.held >= h.allowance(h.held)
}

func (h *holding) finish(offset int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.change(-h.sizes[offset])
	delete(h.sizes, offset)
	h.reopen()
}

// review finds the room that other partitions have made.
func (h *holding) review() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reopen()
}

func (h *holding) reopen() {
	if h.full && h.held <= h.allowance(h.held)*2/3 {
		h.full = false
		h.eased.Raise()
	}
}

func (h *holding) isFull() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.full
}

func sizeOf(record *sarama.ConsumerMessage) int {
	size := recordOverhead + len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}
