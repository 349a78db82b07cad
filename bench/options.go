package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	maxScale = 100
	usage    = `Usage: ./task bench -- [flags] [workload... | all]
       ./task bench -- -chart FILE.svg RESULTS.json...

With no workload, it runs "drain". Contenders take turns on the same servers and events, each
as a process of its own, with a new database and topic. The clock runs from the start of the
process until the broker holds the last event. A lost, changed, repeated or reordered event
fails the run, but "narrow" counts repeats. A missed target is only reported.
Workloads that are not drains say under their tables how they are timed. Those on Apache Kafka
share one broker if they follow each other.
`
)

type options struct {
	workloads   []workload
	rounds      int
	scale       float64
	inboxRows   int
	only        string
	profileDir  string
	jsonFile    string
	chartFile   string
	resultFiles []string // for the chart
}

func parseOptions(args []string, help io.Writer) (options, error) {
	var opts options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(help)
	flags.IntVar(&opts.rounds, "rounds", 3, "how often to measure each contender")
	flags.Float64Var(&opts.scale, "scale", 1, "multiply the numbers of events and runs by this")
	flags.IntVar(&opts.inboxRows, "inbox-rows", usualInboxRows, "the rows that \"large-inbox\" begins with, before -scale")
	flags.StringVar(&opts.only, "only", "", "measure only the contenders with these comma-separated `names`")
	flags.StringVar(&opts.profileDir, "cpuprofile", "", "write CPU profiles of the last round, of Millrace and of every consumer, to this `directory`")
	flags.StringVar(&opts.jsonFile, "json", "", "write the results to this `file` too, after each workload")
	flags.StringVar(&opts.chartFile, "chart", "", "measure nothing, and draw the drains in the results given to this SVG `file`")
	flags.Usage = func() {
		fmt.Fprint(help, usage, "\n")
		for _, w := range workloads(1, usualInboxRows) {
			fmt.Fprintf(help, "  %-18s %s\n", w.name, w.about)
		}
		fmt.Fprintln(help)
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if opts.chartFile != "" {
		if opts.resultFiles = flags.Args(); len(opts.resultFiles) == 0 {
			return opts, errors.New("-chart needs one or more files that -json wrote")
		}
		return opts, nil
	}
	if opts.rounds < 1 {
		return opts, fmt.Errorf("-rounds is %d: it must be 1 or more", opts.rounds)
	}
	if opts.inboxRows < 1 {
		return opts, fmt.Errorf("-inbox-rows is %d: it must be 1 or more", opts.inboxRows)
	}
	if inRange := opts.scale > 0 && opts.scale <= maxScale; !inRange {
		return opts, fmt.Errorf("-scale is %g: it must be above 0 and at most %d", opts.scale, maxScale)
	}
	var err error
	if opts.workloads, err = choose(workloads(opts.scale, opts.inboxRows), flags.Args()); err != nil {
		return opts, err
	}
	return opts, opts.dropOtherContenders()
}

func choose(table []workload, names []string) ([]workload, error) {
	if len(names) == 0 {
		return table[:1], nil
	}
	if slices.Equal(names, []string{"all"}) {
		return table, nil
	}
	var chosen []workload
	for _, name := range names {
		at := slices.IndexFunc(table, func(w workload) bool { return w.name == name })
		if at < 0 {
			return nil, fmt.Errorf("no workload is named %q: -h lists them, and flags go first", name)
		}
		chosen = append(chosen, table[at])
	}
	return chosen, nil
}

func (o options) dropOtherContenders() error {
	if o.only == "" {
		return nil
	}
	names := strings.Split(o.only, ",")
	found := map[string]bool{}
	for i := range o.workloads {
		w := &o.workloads[i]
		w.entries = slices.DeleteFunc(slices.Clone(w.entries), func(e entry) bool { return !slices.Contains(names, e.name) })
		if len(w.entries) == 0 {
			return fmt.Errorf("workload %q has no contender named %q", w.name, o.only)
		}
		for _, e := range w.entries {
			found[e.name] = true
		}
	}
	for _, name := range names {
		if !found[name] {
			return fmt.Errorf("-only: none of these workloads has a contender named %q", name)
		}
	}
	return nil
}

// standard is whether the figures are those that the targets speak of.
func (o options) standard() bool {
	return o.scale == 1 && o.inboxRows == usualInboxRows && o.rounds >= 3 && o.profileDir == ""
}
