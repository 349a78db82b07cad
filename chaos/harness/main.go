// Command harness runs writers, forwarders, consumers and workers as real processes, injects faults
// from a seed, and has the checker judge the history. See docs/chaos.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	minRate, maxRate = 50, 100_000
	maxDuration      = 24 * time.Hour
	maxEvents        = 100_000_000
	// A posting has events on two accounts, and its first three cause follow-on events.
	minPosting, usualPosting, maxPosting = 4, 10, 1000
	// sideRate is the most that the profiles beside the full one write: SQLite has one writer at a time.
	sideRate = 150
)

type options struct {
	profile  profile
	faults   []fault
	seed     uint64
	duration time.Duration // zero injects each fault once
	rate     int
	posting  int      // events in a transaction
	modes    []string // of the consumers, in turn
	events   int64    // the fewest to commit and apply amid faults
	timed    bool     // also judge recovery times, growth and storms
	out      string
}

func main() {
	runs, err := parseFlags(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(2)
	}
	if err := soak(runs); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) ([]options, error) {
	var o options
	flags := flag.NewFlagSet("chaos", flag.ContinueOnError)
	names := flags.String("profile", "full,pgbouncer,light", "profiles to run, one after another")
	only := flags.String("faults", "", "inject only these, separated by commas")
	flags.Uint64Var(&o.seed, "seed", 1, "fixes the schedule of faults")
	flags.DurationVar(&o.duration, "duration", 4*time.Minute, "about how long the first profile injects faults; each is injected at least once")
	flags.IntVar(&o.rate, "rate", 250, "events a second, in the first profile")
	flags.Int64Var(&o.events, "events", 0, "the first profile injects faults until this many events were committed and applied amid them")
	flags.IntVar(&o.posting, "posting", usualPosting, "events in each of the writers' transactions, in the first profile")
	modeNames := flags.String("modes", strings.Join(modes(), ","), "the modes that the five consumers take in turn, in the first profile")
	flags.BoolVar(&o.timed, "timed", true, "judge recovery times, growth and storms, which needs an idle machine")
	flags.StringVar(&o.out, "out", filepath.Join("out", "chaos"), "the directory for reports")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	o.modes = strings.Split(*modeNames, ",")
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.rate < minRate || o.rate > maxRate:
		return nil, fmt.Errorf("-rate must be from %d to %d", minRate, maxRate)
	case o.posting < minPosting || o.posting > maxPosting:
		return nil, fmt.Errorf("-posting must be from %d to %d", minPosting, maxPosting)
	case len(o.modes) > replicasOf(consumer) || slices.ContainsFunc(o.modes, func(m string) bool { return !slices.Contains(modes(), m) }):
		return nil, fmt.Errorf("-modes must be at most %d of %v", replicasOf(consumer), modes())
	case o.events < 0 || o.events > maxEvents:
		return nil, fmt.Errorf("-events must be from 0 to %d", maxEvents)
	case o.duration < 0 || o.duration > maxDuration:
		return nil, fmt.Errorf("-duration must be from 0 to %s", maxDuration)
	}
	var runs []options
	for name := range strings.SplitSeq(*names, ",") {
		run, err := o.with(name, strings.FieldsFunc(*only, func(r rune) bool { return r == ',' })...)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
		o.duration, o.events, o.rate = 0, 0, min(o.rate, sideRate)
		o.posting, o.modes = usualPosting, modes()
	}
	return runs, nil
}

// with chooses a profile and some of its faults, or else its own choice of them.
func (o options) with(profileName string, faultNames ...string) (_ options, err error) {
	if o.profile, err = profileNamed(profileName); err != nil {
		return o, err
	}
	o.faults, err = o.profile.choose(faultNames)
	o.out = filepath.Join(o.out, fmt.Sprintf("%s-%d", profileName, o.seed))
	return o, err
}

func soak(runs []options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	programs, err := buildPrograms(ctx)
	if err != nil {
		return err
	}
	defer programs.dir.Remove() //nolint:errcheck // It also goes when this process ends.
	var failed []string
	for _, o := range runs {
		r, err := execute(ctx, o, programs, os.Stderr)
		if err != nil {
			return err
		}
		fmt.Printf("\n%s\nTimeline: %s\n\n", r.text(), filepath.Join(o.out, "report.html"))
		if len(r.Failures) > 0 {
			failed = append(failed, o.profile.name)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("FAIL: %s", strings.Join(failed, ", "))
	}
	fmt.Println("PASS")
	return nil
}
