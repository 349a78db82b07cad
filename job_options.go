package millrace

import (
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/runs"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// JobOption changes how a job's runs are worked.
type JobOption func(*jobOptions)

type jobOptions struct{ runs.Policy }

func newPolicy(opts []JobOption) runs.Policy {
	o := jobOptions{runs.Policy{Attempts: 20, Crashes: 10, Concurrency: 10, Backoff: config.Backoff{Min: 500 * time.Millisecond, Max: 10 * time.Minute}}}
	for _, opt := range opts {
		opt(&o)
	}
	return o.Policy
}

// JobAttempts is how many errors, panics and timeouts fail a run for good. The default is 20.
func JobAttempts(attempts int) JobOption { return func(o *jobOptions) { o.Attempts = attempts } }

// JobCrashes is how many lost workers fail a run for good, since it may be what kills them.
// It spends its last life apart from all other runs that have crashed. A stop does not count. The default is 10.
func JobCrashes(crashes int) JobOption { return func(o *jobOptions) { o.Crashes = crashes } }

// JobBackoff bounds the wait between attempts. The default is from 500ms to 10m.
func JobBackoff(backoff Backoff) JobOption {
	return func(o *jobOptions) { o.Backoff = backoff }
}

// JobTimeout limits each attempt. Zero is no limit. The default for [FireAndForget] is 5m.
func JobTimeout(limit time.Duration) JobOption { return func(o *jobOptions) { o.Timeout = limit } }

// JobConcurrency is how many of the job's runs this process works at once. The default is 10.
// With zero it only enqueues them.
func JobConcurrency(runs int) JobOption { return func(o *jobOptions) { o.Concurrency = runs } }

// EnqueueOption changes one run.
type EnqueueOption func(*enqueueOptions)

type enqueueOptions struct {
	run *runstore.NewRun
	err error
}

// StartAt holds the run back until the database's clock reaches at.
func StartAt(at time.Time) EnqueueOption {
	return func(o *enqueueOptions) {
		o.run.At, o.run.Delay = at, 0
		if year := at.UTC().Year(); year < 1 || year > 9999 {
			o.err = fmt.Errorf("the start time is in the year %d, outside 1 to 9999", year)
		}
	}
}

// StartAfter holds the run back for delay.
func StartAfter(delay time.Duration) EnqueueOption {
	return func(o *enqueueOptions) { o.run.At, o.run.Delay = time.Time{}, max(delay, 0) }
}

// UniqueKey has Enqueue add nothing while a run of the job with this key is unfinished and not
// cancelled, and return that run's id. That run may already be under way, and miss what your
// transaction writes. A key is 1 to 200 bytes of printable text.
func UniqueKey(key string) EnqueueOption {
	return func(o *enqueueOptions) {
		o.run.UniqueKey, o.err = key, errors.Join(o.err, checkName("unique key", key))
	}
}
