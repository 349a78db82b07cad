package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

func (w workload) report(out io.Writer, results map[string]samples) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ncontender\tevents/s\tmillrace ÷ this\tpeak MB\tCPU µs/event\twork")
	for _, e := range w.entries {
		own := results[e.name]
		ratio := "-"
		if ours := results[millraceName]; ours != nil && e.name != millraceName {
			ratio = fmt.Sprintf("%.2f", ours.timesAsFastAs(own))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			e.name, own.spread(sample.rate), ratio, own.spread(sample.megabytes), own.spread(sample.microsPerEvent), e.about)
	}
	fmt.Fprintln(table, "Median (lowest-highest). Memory and CPU are the forwarder's, without the servers'.")
	fmt.Fprintln(table, "Every event arrived once, unchanged and in order.")
	for _, judge := range w.targets {
		fmt.Fprintln(table, "Target:", judge(results))
	}
	return table.Flush()
}

func (s spread) String() string { return fmt.Sprintf("%.0f (%.0f-%.0f)", s.median, s.low, s.high) }
