package main

import (
	"sync"
	"time"
)

// receipts notes when each event reached its end, and checks it as it does.
type receipts struct {
	mu        sync.Mutex
	judge     *checker
	at        []time.Time // by number
	violation error
}

func newReceipts(want events) *receipts {
	return &receipts{judge: newChecker(want), at: make([]time.Time, want.count)}
}

func (r *receipts) see(got record) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.violation != nil {
		return
	}
	if r.violation = r.judge.see(got); r.violation == nil {
		number, _ := r.judge.want.numberOf(got.id)
		r.at[number] = now
	}
}

// progress counts the receipts. Once it has counted them all, at may be read.
func (r *receipts) progress() (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.judge.seen, r.violation
}
