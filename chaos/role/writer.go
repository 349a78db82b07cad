package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	random "math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace"
)

const (
	accounts       = 200
	rollBackOneIn  = 20
	runOneIn       = 15
	writerThreads  = 4
	restAfterError = 200 * time.Millisecond
)

var errChangedMind = errors.New("rolled back on purpose")

// A posting is one transaction: events on two accounts, and sometimes a run or a deadline.
type posting struct {
	id       string
	accounts [2]string // sorted, so that postings do not deadlock
	events   []millrace.Event
	steps    int
	deadline *deadline
	rollBack bool
}

// executor is a transaction, Millrace's or a control's.
type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func digest(payload []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(payload)) }

func newPosting(events int) posting {
	p := posting{id: rand.Text()[:14], rollBack: random.N(rollBackOneIn) == 0}
	for half := range p.accounts {
		p.accounts[half] = fmt.Sprintf("a%03d", half*accounts/2+random.N(accounts/2))
	}
	for n := range events {
		payload := make([]byte, 16+random.N(200))
		rand.Read(payload)
		p.events = append(p.events, millrace.Event{
			ID: fmt.Sprintf("%s/%d", p.id, n), Topic: topic, Key: p.accounts[n%2], Type: eventType, Payload: payload,
		})
	}
	return p
}

// save writes the state rows. An account's row stays locked until the commit, so its versions are
// the commit order. It comes after publishing, so that this lock does not order the events for Millrace.
func (p posting) save(ctx context.Context, tx executor, writer string) error {
	for _, account := range p.accounts {
		var version int64
		err := tx.QueryRowContext(ctx, `INSERT INTO accounts (id, version) VALUES ($1, 1)
			ON CONFLICT (id) DO UPDATE SET version = accounts.version + 1 RETURNING version`, account).Scan(&version)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT INTO postings (id, account, version, writer, at) VALUES ($1, $2, $3, $4, $5)",
			p.id, account, version, writer, time.Now().UnixMilli())
		if err != nil {
			return err
		}
	}
	if p.rollBack {
		return errChangedMind
	}
	return nil
}

func (p *process) write(ctx context.Context) error {
	job := p.settlement()
	p.cancels.SetLimit(pendingCancels)
	return p.post(ctx, runSteps, func(ctx context.Context, post posting) error {
		return p.client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			if err := tx.Publish(ctx, post.events...); err != nil {
				return err
			}
			if post.steps > 0 {
				if _, err := job.Enqueue(ctx, tx, post.id); err != nil {
					return err
				}
			}
			if d := post.deadline; d != nil {
				if _, err := tx.PublishAt(ctx, d.due, d.event); err != nil {
					return err
				}
			}
			return post.save(ctx, tx, p.name)
		})
	}, func(ctx context.Context, post posting) error {
		if post.deadline != nil {
			p.planCancel(ctx, post.deadline)
		}
		return nil
	})
}

type postFunc func(context.Context, posting) error

// post commits postings at the process's rate until it is asked to rest, and returns when ctx ends. afterCommit may be nil.
func (p *process) post(ctx context.Context, steps int, commit, afterCommit postFunc) error {
	turns := make(chan struct{}, longestBurst/p.postingSize)
	go p.pace(ctx, turns)
	var threads sync.WaitGroup
	for range writerThreads {
		threads.Go(func() {
			for range turns {
				if ctx.Err() != nil {
					return
				}
				p.postOne(ctx, steps, commit, afterCommit)
			}
		})
	}
	threads.Wait()
	_ = p.cancels.Wait() // Each has printed its own error.
	if ctx.Err() == nil {
		fmt.Println("trap rest 1")
	}
	<-ctx.Done()
	return nil
}

func (p *process) postOne(ctx context.Context, steps int, commit, afterCommit postFunc) {
	post := newPosting(p.postingSize)
	if random.N(runOneIn) == 0 {
		post.steps = steps
	}
	if p.setsDeadlines && random.N(deadlineOneIn) == 0 {
		post.deadline = newDeadline(post)
	}
	err := p.record(ctx, post, commit)
	if err == nil {
		p.traps.freezeIfAsked()
	}
	if err == nil && afterCommit != nil {
		err = afterCommit(ctx, post)
	}
	if err != nil && !errors.Is(err, errChangedMind) {
		fmt.Printf("failed %s %q\n", post.id, err)
		pause(ctx, restAfterError)
	}
}

// record prints the posting before it is tried, so that a killed writer leaves it as unknown.
func (p *process) record(ctx context.Context, post posting, commit postFunc) error {
	events := make([]string, len(post.events))
	for n, e := range post.events {
		events[n] = e.Key + ":" + digest(e.Payload)
	}
	fmt.Println("begin", post.id, p.name, post.steps, strings.Join(events, " "))
	if d := post.deadline; d != nil {
		fmt.Println("deadline", post.id, d.event.Key, digest(d.event.Payload), d.due.UnixMilli())
	}
	ctx, cancel := p.traps.hurryIfAsked(ctx)
	defer cancel()
	err := commit(ctx, post)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		fmt.Println("late", post.id)
	}
	switch {
	case err == nil:
		fmt.Println("end", post.id, "committed", time.Now().UnixMilli())
	case errors.Is(err, millrace.ErrCommitUnknown):
		fmt.Println("end", post.id, "unknown")
	default:
		fmt.Println("end", post.id, "rolled_back")
	}
	return err
}
