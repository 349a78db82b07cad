package main

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	chartWidth = 760
	barsLeft   = 90
	longestBar = 590
	rowHeight  = 22
	barHeight  = 15

	// There is no background, and these read on white as on near-black.
	textColour     = "#737d88"
	millraceColour = "#2f81f7"
	peerColour     = "#9aa3ad"
)

// drawChart draws the drains that have a peer. A later file replaces an earlier one's workload.
func drawChart(svgFile string, resultFiles []string) error {
	var panels []workloadResult
	standard := true
	for _, file := range resultFiles {
		r, err := loadResult(file)
		if err != nil {
			return err
		}
		standard = standard && r.Standard
		for _, w := range r.Workloads {
			if at := slices.IndexFunc(panels, func(p workloadResult) bool { return p.Name == w.Name }); at >= 0 {
				panels[at] = w
			} else {
				panels = append(panels, w)
			}
		}
	}
	panels = slices.DeleteFunc(panels, func(w workloadResult) bool {
		return !w.Drain || !slices.ContainsFunc(w.Contenders, func(c contenderResult) bool { return c.Name == stockName || c.Name == debeziumName })
	})
	if len(panels) == 0 {
		return errors.New("-chart: the files hold no drain beside stock Watermill or Debezium")
	}
	return os.WriteFile(svgFile, []byte(chartOf(panels, standard)), 0o600)
}

func chartOf(panels []workloadResult, standard bool) string {
	var c canvas
	c.line(`font-size="16" font-weight="600"`, "Events a second, from a full outbox to the broker")
	c.line("", "Bars are medians, and lines span the rounds. Each workload has its own scale. The bare loop guarantees nothing.")
	if !standard {
		c.line(`font-weight="600"`, "Indicative only: not measured at full scale, in three rounds and with no profiler.")
	}
	for _, w := range panels {
		c.panel(w)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="13" fill="%[3]s">`+"\n<title>Events a second, by workload and contender</title>\n%[4]s</svg>\n",
		chartWidth, c.baseline+rowHeight/2, textColour, c.body.String())
}

// A canvas grows downwards, a row at a time.
type canvas struct {
	body     strings.Builder
	baseline int
}

func (c *canvas) line(attributes, text string) {
	c.baseline += rowHeight
	c.text(0, attributes, text)
}

func (c *canvas) text(x float64, attributes, text string) {
	fmt.Fprintf(&c.body, `<text x="%.1f" y="%d" %s>%s</text>`+"\n", x, c.baseline, attributes, html.EscapeString(text))
}

func (c *canvas) panel(w workloadResult) {
	c.baseline += rowHeight / 2
	c.line(`font-weight="600"`, w.Name+": "+w.About)
	fastest := slices.MaxFunc(w.Contenders, func(a, b contenderResult) int {
		return cmp.Compare(a.Figures[drainRate].High, b.Figures[drainRate].High)
	})
	for _, contender := range w.Contenders {
		c.bar(contender.Name, contender.Figures[drainRate], longestBar/fastest.Figures[drainRate].High)
	}
}

func (c *canvas) bar(name string, rate spread, pixelsPerEvent float64) {
	c.baseline += rowHeight
	colour, weight := peerColour, ""
	if name == millraceName {
		colour, weight = millraceColour, `font-weight="600"`
	}
	top, low, high := c.baseline-barHeight+3, barsLeft+rate.Low*pixelsPerEvent, barsLeft+rate.High*pixelsPerEvent
	c.text(barsLeft-8, `text-anchor="end" `+weight, name)
	fmt.Fprintf(&c.body, `<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", barsLeft, top, rate.Median*pixelsPerEvent, barHeight, colour)
	fmt.Fprintf(&c.body, `<path d="M%.1f %d.5H%.1f" stroke="#57606a" stroke-width="2"/>`+"\n", low, top+barHeight/2, high)
	c.text(high+6, weight, withCommas(rate.Median))
}

func withCommas(value float64) string {
	digits := strconv.FormatFloat(value, 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
