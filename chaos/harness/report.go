package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

type report struct {
	verdict
	Profile, About string
	Seed           uint64
	Timed          bool
	Began          time.Time
	Length         time.Duration
	Rounds         []roundReport
	Fired          int
	Modes          []modeReport
	Usage          []usage
	Failures       []string
	setsDeadlines  bool
}

type roundReport struct {
	Number   int
	Faults   []faultReport
	Healed   time.Duration // since the run began
	Resumed  *recovery     // nil if the round never ended
	replays  bool
	misleads bool
}

type faultReport struct {
	Name, Evidence string
	From, Until    time.Duration // since the run began
	Storm          *storm
	lane           lane
}

func (r *run) report(v verdict, trouble error) *report {
	result := &report{verdict: v, Profile: r.profile.name, About: r.profile.about, Seed: r.seed, Timed: r.timed, Began: r.began, Length: time.Since(r.began)}
	result.setsDeadlines = r.profile.setsDeadlines()
	var logged [][]logLine
	for _, m := range r.fleet.everyLife() {
		output := m.Output()
		logged = append(logged, logLines(output))
		if u, ok := usageOf(m.String(), output, m.busySamples, r.ended.Sub(r.began)); ok {
			result.Usage = append(result.Usage, u)
		}
	}
	slices.SortStableFunc(result.Usage, func(a, b usage) int { return cmp.Compare(a.Process, b.Process) })
	slices.SortFunc(r.strikes, func(a, b *strike) int { return a.from.Compare(b.from) })
	for _, s := range r.strikes {
		if s.round == len(result.Rounds) {
			result.Rounds = append(result.Rounds, roundReport{Number: s.round + 1, replays: s.replays})
		}
		result.Rounds[s.round].misleads = result.Rounds[s.round].misleads || s.misleads
		result.Rounds[s.round].Faults = append(result.Rounds[s.round].Faults, faultReport{
			Name: s.name, Evidence: s.evidence, From: s.from.Sub(r.began), Until: s.until.Sub(r.began),
			Storm: stormOf(s.down, s.attempts, s.dialers(), logged), lane: s.lane,
		})
	}
	for i := range v.Recoveries {
		result.Rounds[i].Healed, result.Rounds[i].Resumed = r.heals[i].Sub(r.began), &v.Recoveries[i]
	}
	if trouble != nil {
		result.fail("the run went wrong: %v", trouble)
	}
	result.judge(r.faults)
	return result
}

func (r *report) fail(format string, args ...any) {
	r.Failures = append(r.Failures, fmt.Sprintf(format, args...))
}

func (r *report) judge(named []fault) {
	for _, kind := range slices.Sorted(maps.Keys(r.Anomalies)) {
		r.fail("%s: %d, such as %q", kind, r.Anomalies[kind].Count, r.Anomalies[kind].Examples)
	}
	for _, round := range r.Rounds {
		for _, f := range round.Faults {
			if f.Evidence != "" {
				r.Fired++
				named = slices.DeleteFunc(slices.Clone(named), func(n fault) bool { return n.name == f.Name })
			}
		}
	}
	if len(named) > 0 {
		r.fail("never fired: %v", named)
	}
	if d := r.Deadlines; r.setsDeadlines && (d.Fired == 0 || d.CalledOff == 0) {
		r.fail("%d deadlines fired and %d were called off, and the run must see both", d.Fired, d.CalledOff)
	}
	if !r.Timed {
		return
	}
	for _, round := range r.Rounds {
		r.judgeRecovery(round)
		r.judgeStorms(round)
	}
	for _, u := range r.Usage {
		for i, g := range gauges() {
			if g.grew(u.Trends[i]) {
				r.fail("%s grew from %d to %d %s", u.Process, u.Trends[i].Early, u.Trends[i].Late, g.name)
			}
		}
	}
}

func (r *report) judgeRecovery(round roundReport) {
	if round.Resumed == nil {
		return
	}
	within := func(what string, milliseconds int64, bound time.Duration) {
		if round.misleads {
			bound = primaryBound
		}
		if milliseconds > bound.Milliseconds() {
			r.fail("round %d: %s took %d ms to resume, and may take %s", round.Number, what, milliseconds, bound)
		}
	}
	within("writing", round.Resumed.Write, leaseBound)
	within("forwarding", round.Resumed.Forward, leaseBound)
	within("a run", round.Resumed.Run, leaseBound)
	if !round.replays { // Consumers then have the whole topic to pass over first.
		within("consuming", round.Resumed.Consume, consumerBound)
	}
}

func (r *report) judgeStorms(round roundReport) {
	for _, f := range round.Faults {
		if f.Storm != nil && (f.Storm.Attempts > maxAttemptsPerSecond || f.Storm.Lines > maxLinesPerSecond) {
			r.fail("round %d: a storm in %s: %s a second from a process", round.Number, f.Name, f.Storm)
		}
	}
}
