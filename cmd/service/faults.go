package main

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/handlers/simulated"
	"github.com/millrace/millrace/internal/handlers/web"
)

const (
	refusedShare = 0.7
	lostAckShare = 0.5
)

type faults struct {
	BrokerStopped   bool `json:"broker_stopped"`
	RefusePublishes bool `json:"refuse_publishes"`
	LoseAcks        bool `json:"lose_acks"`
	BankFlaky       bool `json:"bank_flaky"`
}

// faultPanel breaks the embedded broker and the simulated bank on request.
type faultPanel struct {
	kafka *broker.Broker
	bank  simulated.Faults

	mu sync.Mutex
	on faults
}

func (p *faultPanel) current() faults {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.on
}

// change turns the switches that in names, and leaves the others.
func (p *faultPanel) change(ctx context.Context, in *web.Input) (faults, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	want := faults{
		BrokerStopped:   web.Bool(in, "broker_stopped", p.on.BrokerStopped),
		RefusePublishes: web.Bool(in, "refuse_publishes", p.on.RefusePublishes),
		LoseAcks:        web.Bool(in, "lose_acks", p.on.LoseAcks),
		BankFlaky:       web.Bool(in, "bank_flaky", p.on.BankFlaky),
	}
	if err := in.Err(); err != nil {
		return p.on, err
	}
	if err := p.bank.SetFlaky(ctx, want.BankFlaky); err != nil {
		return p.on, err
	}
	p.on.BankFlaky = want.BankFlaky
	if want.BrokerStopped {
		p.kafka.Stop()
	} else if err := p.kafka.Resume(); err != nil {
		return p.on, err
	}
	p.kafka.Refuse(shareIf(want.RefusePublishes, refusedShare), rand.Uint64())
	p.kafka.LoseAcks(shareIf(want.LoseAcks, lostAckShare), rand.Uint64())
	p.on = want
	return p.on, nil
}

func shareIf(on bool, share float64) float64 {
	if on {
		return share
	}
	return 0
}
