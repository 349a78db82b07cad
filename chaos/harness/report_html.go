package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed report.html
var page string

// The plot's size, in the units of the page's SVG.
const (
	plotWidth, plotHeight = 1000, 200
	laneHeight            = 24
	timeTicks             = 10
)

type timeline struct {
	Unsent, Unapplied string // points
	Peak              int
	Bars, Ticks       []mark
}

type mark struct {
	X, Y, Width float64
	Label       string
}

func (r *report) Timeline() (t timeline) {
	x := func(d time.Duration) float64 { return max(0, plotWidth*d.Seconds()/r.Length.Seconds()) }
	t.Peak = 1
	for _, b := range r.Backlog {
		t.Peak = max(t.Peak, b.Unapplied, b.Unsent)
	}
	line := func(value func(backlog) int) string {
		var points strings.Builder
		for _, b := range r.Backlog {
			fmt.Fprintf(&points, "%.1f,%d ", x(time.Unix(b.Second+1, 0).Sub(r.Began)), plotHeight-plotHeight*value(b)/t.Peak)
		}
		return points.String()
	}
	t.Unsent, t.Unapplied = line(func(b backlog) int { return b.Unsent }), line(func(b backlog) int { return b.Unapplied })
	for _, round := range r.Rounds {
		for _, f := range round.Faults {
			t.Bars = append(t.Bars, mark{X: x(f.From), Y: float64(f.lane * laneHeight), Width: max(2, x(f.Until-f.From)), Label: f.Name})
		}
	}
	for at := time.Duration(0); at < r.Length; at += (r.Length / timeTicks).Truncate(5*time.Second) + 5*time.Second {
		t.Ticks = append(t.Ticks, mark{X: x(at), Label: at.String()})
	}
	return t
}

func (r *report) save(dir string) error {
	layout, err := template.New("report").Funcs(template.FuncMap{"seconds": seconds}).Parse(page)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	return errors.Join(
		layout.Execute(&html, r),
		os.WriteFile(filepath.Join(dir, "report.html"), html.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "report.txt"), []byte(r.text()), 0o600))
}
