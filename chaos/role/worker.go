package main

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace"
)

const (
	runSteps = 3
	stepTime = 150 * time.Millisecond
)

// settlement is a durable job whose every step commits with its checkpoint.
func (p *process) settlement() *millrace.Job[string] {
	return millrace.Durable(p.client, "settle", func(ctx context.Context, posting string, cp *millrace.Checkpointer[int]) error {
		for step := cp.State() + 1; step <= runSteps; step++ {
			if !pause(ctx, stepTime) {
				return ctx.Err()
			}
			err := p.client.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				_, err := tx.ExecContext(ctx, "INSERT INTO steps (posting, step, at) VALUES ($1, $2, $3)", posting, step, time.Now().UnixMilli())
				if err != nil {
					return err
				}
				p.traps.freezeIfAsked()
				return cp.Save(ctx, step)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}, millrace.JobBackoff(p.cfg.Forwarder.Backoff), millrace.JobConcurrency(20))
}

func (p *process) work(ctx context.Context) error {
	fmt.Println("pause", stepTime.Milliseconds())
	p.settlement()
	return p.run(ctx)
}
