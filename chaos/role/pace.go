package main

import (
	"context"
	"time"
)

// longestBurst is how many events a writer that has fallen behind may catch up on.
const longestBurst = 1000

// pace hands out turns at the process's rate, until ctx ends or SIGUSR2 asks for a rest. It goes by
// the clock, since a busy machine drops ticks.
func (p *process) pace(ctx context.Context, turns chan<- struct{}) {
	defer close(turns)
	interval := time.Duration(float64(time.Second) * float64(p.postingSize) / p.rate)
	for due := time.Now(); len(p.traps.slowdowns) == 0 && pause(ctx, time.Until(due)); {
		for now := time.Now(); !due.After(now); due = due.Add(interval) {
			select {
			case turns <- struct{}{}:
			default:
			}
		}
	}
}
