package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/admin"
)

// showTimeline prints the timeline of text, and fails afterwards if a service is unknown.
func (t *tool) showTimeline(ctx context.Context, services *admin.Services, text string, limit int) (admin.Timeline, error) {
	timeline, err := services.Timeline(ctx, text, limit)
	if err != nil {
		return timeline, err
	}
	var unknown []string
	for _, s := range timeline.Services {
		if s.Unknown {
			unknown = append(unknown, s.Service)
		}
	}
	return timeline, cmp.Or(report(t, timeline, t.printTimeline), incomplete(unknown))
}

var errNothingFound = errors.New("nothing was found")

func (t *tool) showWhereStuck(ctx context.Context, services *admin.Services, text string, strict bool) error {
	timeline, err := t.showTimeline(ctx, services, text, admin.DefaultLimit)
	switch {
	case timeline.Stuck > 0:
		return errAlarm
	case err != nil:
		return err
	case len(timeline.Steps) == 0:
		return errNothingFound
	case strict && !timeline.Done:
		return errAlarm
	}
	return nil
}

func (t *tool) printTimeline(p *page, timeline admin.Timeline) {
	p.row("Timeline: " + timeline.Verdict)
	if len(timeline.Steps) > 0 {
		p.row("", "TIME", "SERVICE", "STATE", "STEP", "KEY", "ID")
	}
	for _, step := range timeline.Steps {
		var mark string
		if step.Stuck {
			mark = "STUCK"
		}
		p.row(mark, step.At.UTC().Format("2006-01-02T15:04:05.000Z"), step.Service, step.State, step.Summary, p.clip(step.Key, nameWidth), step.ID)
	}
	for _, step := range timeline.Steps {
		if step.Stuck {
			t.printStuck(p, timeline, step)
		}
	}
	for _, s := range timeline.Services {
		if s.Unknown {
			p.row("UNKNOWN " + s.Service + ": " + s.Error)
		}
	}
	for _, note := range timeline.Notes {
		p.row(note)
	}
}

func (t *tool) printStuck(p *page, timeline admin.Timeline, step admin.Step) {
	p.row()
	p.row("STUCK", step.Service+" "+step.Summary)
	if step.Attempts > 0 {
		p.row("Failures", number(step.Attempts))
	}
	p.field("Error", p.clip(step.Error, contentWidth))
	p.field("Advice", step.Advice)
	command := step.Action.Command
	if at := slices.IndexFunc(timeline.Services, func(s admin.Searched) bool { return s.Service == step.Action.Service }); at < 0 {
		command += " -c " + admin.ShellWord("THE FILE OF "+step.Action.Service)
	} else if at < len(t.configPaths) {
		command += " -c " + admin.ShellWord(t.configPaths[at])
	}
	p.row(step.Action.Label, command)
}

// severalStatus is the JSON of several services' status.
type severalStatus struct {
	Services []admin.ServiceStatus `json:"services"`
}

// showStatuses puts an alarm before the failure to reach another service.
func (t *tool) showStatuses(ctx context.Context, services *admin.Services, strict bool) error {
	all := severalStatus{services.Status(ctx)}
	if err := report(t, all, printStatuses); err != nil {
		return err
	}
	var unknown []string
	for _, s := range all.Services {
		if s.Unknown {
			unknown = append(unknown, s.Service)
		} else if isAlarming(*s.Status, strict) {
			return errAlarm
		}
	}
	return incomplete(unknown)
}

func printStatuses(p *page, all severalStatus) {
	for i, s := range all.Services {
		if i > 0 {
			p.row()
		}
		if s.Unknown {
			p.row("Service", s.Service)
			p.row("UNKNOWN", s.Error)
		} else {
			printStatus(p, *s.Status)
		}
	}
}
