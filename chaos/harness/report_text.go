package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

func (r *report) Headline() string {
	outcome := "PASS"
	if len(r.Failures) > 0 {
		outcome = "FAIL"
	}
	return fmt.Sprintf("%s: %s, seed %d", outcome, r.Profile, r.Seed)
}

func (r *report) Summary() []string {
	count := func(ending string) (sum int) {
		for kind, found := range r.Anomalies {
			if strings.HasSuffix(kind, ending) {
				sum += found.Count
			}
		}
		return sum
	}
	timing := "Recovery times, growth and storms are shown but not judged."
	if r.Timed {
		timing = fmt.Sprintf("Writing, forwarding and runs must resume within %s, and consuming within %s.", leaseBound, consumerBound)
	}
	lines := []string{
		fmt.Sprintf("%d faults in %s, on %s.", r.Fired, r.Length.Round(time.Second), r.About),
		fmt.Sprintf("%d events and %d runs checked: %d lost, %d out of order, %d applied twice. Kafka held %d repeats.", r.Events, r.Runs,
			r.Lost, count("out of order"), count("applied twice")+count("done twice"), r.Repeats),
		fmt.Sprintf("%d of them were committed after the first fault began, and applied before the last one ended.", r.AmidFaults),
		fmt.Sprintf("Those figures also cover %d follow-on events. An operator skipped %d.", r.FollowOns, r.Skipped),
		fmt.Sprintf("Deadlines: %d fired and %d were called off. %d cancels came too late.", r.Deadlines.Fired, r.Deadlines.CalledOff, r.Deadlines.TooLate),
		fmt.Sprintf("Transactions: %d committed, %d rolled back, %d unknown, of which %d had committed.",
			r.Transactions["committed"], r.Transactions["rolled_back"], r.Transactions["unknown"], r.UnknownCommitted),
	}
	for _, mode := range r.Modes {
		lines = append(lines, mode.String())
	}
	return append(lines, timing)
}

func (r *recovery) String() string {
	if r == nil {
		return "not measured"
	}
	return fmt.Sprintf("writing %s, forwarding %s, consuming %s, runs %s", delay(r.Write), delay(r.Forward), delay(r.Consume), delay(r.Run))
}

func delay(milliseconds int64) string {
	if milliseconds < 0 {
		return "none waiting"
	}
	return fmt.Sprint(milliseconds, " ms")
}

func (t trend) String() string { return fmt.Sprintf("%d → %d", t.Early, t.Late) }

func seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }

func (r *report) text() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Round\tAt\tFor\tFault\tA process, a second\tEvidence")
	for _, round := range r.Rounds {
		for _, f := range round.Faults {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", round.Number, seconds(f.From), seconds(f.Until-f.From), f.Name, f.Storm, f.Evidence)
		}
		fmt.Fprintf(table, "\t%s\t\t  resumed after\t\t%s\n", seconds(round.Healed), round.Resumed)
	}
	if len(r.Usage) > 0 {
		fmt.Fprintln(table, "\nProcess\tLived\tGoroutines\tSockets and files\tLive heap, KiB")
	}
	for _, u := range r.Usage {
		fmt.Fprintf(table, "%s\t%ds\t%s\t%s\t%s\n", u.Process, u.Seconds, u.Trends[0], u.Trends[1], u.Trends[2])
	}
	_ = table.Flush() // A strings.Builder does not fail.
	fmt.Fprintf(&text, "\n%s\n%s\n", strings.Join(r.Summary(), "\n"), r.Headline())
	for _, failure := range r.Failures {
		fmt.Fprintln(&text, "  -", failure)
	}
	return text.String()
}
