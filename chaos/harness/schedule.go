package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// A lane is what a fault strikes. Faults of one lane follow each other, and lanes overlap.
type lane int

const (
	kafkaLane lane = iota
	databaseLane
	processLane
	lanes
)

const (
	aloneOneIn   = 4
	longestDelay = 500 * time.Millisecond
	// briefFault is the longest fault that is injected again before all have had their turn.
	briefFault = 7 * time.Second
	usualRest  = 3 * time.Second
)

type fault struct {
	name   string
	lane   lane
	needs  part
	length time.Duration // about how long it takes, for planning only
	// replays marks a fault that has consumers read the whole topic again. It comes once, first and alone.
	replays bool
	// once marks a fault that cannot be repeated. It comes alone, before those that can.
	once bool
	// alone marks a fault that has its round to itself, since it directs the processes.
	alone bool
	// misleads marks a fault that leaves the processes connected to a standby, from where they must find the primary.
	misleads bool
	// inject causes the fault, mends it, and returns the evidence that it fired.
	inject func(context.Context, *strike) (string, error)
}

func (f fault) String() string { return f.name }

func allFaults() []fault {
	return slices.Concat(
		processFaults(), logFaults(), clusterFaults(), wireFaults(), embeddedFaults(), postgresFaults(), standbyFaults(), sqliteFaults(), parkingFaults(),
		growthFaults(),
	)
}

type plannedFault struct {
	fault
	delay time.Duration
	pick  uint64 // chooses the victim, and seeds any odds
}

// A round is faults that overlap. The system must recover before the next.
type round [lanes][]plannedFault

func (r *round) length(l lane) (total time.Duration) {
	for _, f := range r[l] {
		total += f.delay + f.length
	}
	return total
}

type planner struct {
	random  *rand.Rand
	faults  []fault
	waiting [lanes][]fault // have yet to have their turn
	repeat  bool
}

// plan depends on its arguments alone. It has every fault at least once, and more to fill duration.
func plan(faults []fault, seed uint64, duration time.Duration) (rounds []round) {
	p := planner{random: rand.New(rand.NewPCG(seed, 0)), repeat: duration > 0}
	for _, f := range faults {
		if f.replays || f.once {
			rounds = append(rounds, round{kafkaLane: {{fault: f}}})
			duration -= f.length + usualRest
		} else {
			p.faults = append(p.faults, f)
		}
	}
	for first := true; len(p.faults) > 0 && (first || duration > 0); first = false {
		for _, i := range p.random.Perm(len(p.faults)) {
			p.waiting[p.faults[i].lane] = append(p.waiting[p.faults[i].lane], p.faults[i])
		}
		for len(slices.Concat(p.waiting[:]...)) > 0 && (first || duration > 0) {
			r := p.nextRound()
			rounds = append(rounds, r)
			duration -= max(r.length(kafkaLane), r.length(databaseLane), r.length(processLane)) + usualRest
		}
	}
	return rounds
}

func (p *planner) nextRound() (r round) {
	for l := range lanes {
		if len(p.waiting[l]) > 0 && p.waiting[l][0].alone {
			p.deal(&r, l)
			return r
		}
	}
	if p.random.IntN(aloneOneIn) == 0 {
		waiting := slices.Concat(p.waiting[:]...)
		p.deal(&r, waiting[p.random.IntN(len(waiting))].lane)
		return r
	}
	p.deal(&r, kafkaLane)
	p.deal(&r, databaseLane)
	for span := max(r.length(kafkaLane), r.length(databaseLane), usualRest); r.length(processLane) < span; {
		if !p.deal(&r, processLane) {
			break
		}
	}
	return r
}

// deal adds a lane's next fault to r, and reports whether there was one.
func (p *planner) deal(r *round, l lane) bool {
	var f fault
	brief := slices.DeleteFunc(slices.Clone(p.faults), func(f fault) bool { return f.lane != l || f.alone || f.length > briefFault })
	switch {
	case len(p.waiting[l]) > 0:
		f, p.waiting[l] = p.waiting[l][0], p.waiting[l][1:]
	case p.repeat && len(brief) > 0:
		f = brief[p.random.IntN(len(brief))]
	default:
		return false
	}
	r[l] = append(r[l], plannedFault{fault: f, delay: time.Duration(p.random.Int64N(int64(longestDelay))), pick: p.random.Uint64()})
	return true
}
