package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

const drainRate = "events/s"

// A layout is what a workload's table shows. The zero value is a drain's.
type layout struct {
	figures []figure
	note    string // what was measured and checked
}

// A figure is one column: a number from each round.
type figure struct {
	heading  string
	of       func(sample) float64
	decimals int
	compared bool     // a second column divides Millrace's median by each peer's
	peers    []string // or a column for each of these divides every median by the peer's
}

func drainLayout() layout {
	return layout{
		figures: []figure{
			rateFigure(drainRate),
			memoryFigure(),
			cpuFigure(),
		},
		note: "Memory and CPU are the forwarder's, without the servers'.\nEvery event arrived once, unchanged and in order.",
	}
}

func rateFigure(heading string) figure {
	return figure{heading: heading, of: sample.rate, compared: true}
}

func memoryFigure() figure { return figure{heading: "peak MB", of: sample.megabytes} }

func cpuFigure() figure { return figure{heading: "CPU µs/event", of: sample.microsPerEvent} }

// delayFigure is a percentile of each round's delays.
func delayFigure(percent int) figure {
	return figure{
		heading: fmt.Sprintf("p%d ms", percent), decimals: 1,
		of: func(s sample) float64 { return s.delayPercentile(percent).Seconds() * 1e3 },
	}
}

func (w workload) shown() layout {
	shown := w.layout
	if shown.figures == nil {
		shown = drainLayout()
	}
	if w.remark != "" {
		shown.note += "\n" + w.remark
	}
	return shown
}

func (w workload) report(out io.Writer, results map[string]samples) error {
	shown := w.shown()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	headings := []string{"\ncontender"}
	for _, f := range shown.figures {
		headings = append(headings, f.headings()...)
	}
	fmt.Fprintln(table, strings.Join(append(headings, "work"), "\t"))
	for _, e := range w.entries {
		row := []string{e.name}
		for _, f := range shown.figures {
			row = append(row, f.cells(e.name, results)...)
		}
		fmt.Fprintln(table, strings.Join(append(row, e.about), "\t"))
	}
	fmt.Fprintln(table, "Median (lowest-highest).", shown.note)
	for _, judge := range targetsOf(w.name) {
		fmt.Fprintln(table, "Target:", judge(results))
	}
	return table.Flush()
}

func (f figure) headings() []string {
	if f.compared {
		return []string{f.heading, "millrace ÷ this"}
	}
	headings := []string{f.heading}
	for _, peer := range f.peers {
		headings = append(headings, "÷ "+peer)
	}
	return headings
}

func (f figure) cells(name string, results map[string]samples) []string {
	own := results[name].spread(f.of)
	cell := fmt.Sprintf("%.*f (%.*f-%.*f)", f.decimals, own.Median, f.decimals, own.Low, f.decimals, own.High)
	switch ours := results[millraceName]; {
	case !f.compared:
		return append([]string{cell}, f.ratiosToPeers(own.Median, results)...)
	case ours == nil || name == millraceName:
		return []string{cell, "-"}
	default:
		return []string{cell, fmt.Sprintf("%.2f", ours.spread(f.of).Median/own.Median)}
	}
}

func (f figure) ratiosToPeers(median float64, results map[string]samples) []string {
	cells := make([]string, len(f.peers))
	for i, peer := range f.peers {
		if cells[i] = "-"; results[peer] != nil {
			cells[i] = fmt.Sprintf("%.2f", median/results[peer].spread(f.of).Median)
		}
	}
	return cells
}
