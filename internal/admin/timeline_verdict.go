package admin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/telemetry"
)

func summarize(text string, limit int, accounts []account, steps []Step) Timeline {
	t := Timeline{Query: asText(text), Steps: steps, Complete: true, Notes: []string{}}
	var answered []string
	for _, a := range accounts {
		part := Searched{Service: a.config.Service, Unknown: a.err != nil, More: a.cut}
		if part.Unknown {
			part.Error = telemetry.ErrorText(a.err)
		} else {
			answered = append(answered, part.Service)
		}
		if a.cut {
			t.Notes = append(t.Notes, fmt.Sprintf("Cut: %s has more rows of a kind than the limit of %d, so older steps are missing.", part.Service, limit))
		}
		if a.unindexed {
			t.Notes = append(t.Notes, part.Service+": "+unindexedNote)
		}
		t.Services, t.Complete = append(t.Services, part), t.Complete && !part.Unknown && !part.More
	}
	for _, step := range steps {
		if step.Stuck {
			t.Stuck++
		}
	}
	if t.Searched = "No service could be searched."; len(answered) > 0 {
		t.Searched = fmt.Sprintf("Searched the published, delayed, applied and parked events and the runs of %s for %s, as a whole key, id or correlation id. "+
			"Payloads and arguments are not searched, and rows past their retention are gone.", strings.Join(answered, ", "), quote(text))
	}
	if unread := unreadTopics(accounts, steps); len(unread) > 0 {
		t.Notes = append(t.Notes, "No service that was searched consumes "+strings.Join(unread, ", ")+".")
	}
	t.Verdict, t.Done = t.judge(answered)
	return t
}

func unreadTopics(accounts []account, steps []Step) (topics []string) {
	for _, step := range steps {
		isRead := func(a account) bool {
			return slices.ContainsFunc(a.subscriptions, func(sub subscription) bool { return sub.Topic == step.Topic })
		}
		if step.Kind == StepPublished && !slices.ContainsFunc(accounts, isRead) {
			addNew(&topics, step.Topic)
		}
	}
	return topics
}

// judge gives the gravest reason why t does not show that all is done.
func (t Timeline) judge(answered []string) (verdict string, done bool) {
	var lost, open int
	for _, step := range t.Steps {
		switch {
		case step.madeGood || slices.Contains([]string{"sent", "applied", "succeeded"}, step.State):
		case slices.Contains([]string{"skipped", "cancelled", "failed", "unknown"}, step.State):
			lost++
		default:
			open++
		}
	}
	of := func(n int) string { return fmt.Sprintf("%d of %d", n, len(t.Steps)) }
	switch {
	case len(t.Steps) == 0:
		return "Nothing was found. " + t.Searched, false
	case t.Stuck > 0:
		return "Steps that are stuck: " + of(t.Stuck) + ".", false
	case lost > 0:
		return "Steps that were given up, or left no record: " + of(lost) + ". What would have followed may never happen.", false
	case open > 0:
		return "Steps that are not finished: " + of(open) + ".", false
	case !t.Complete:
		return "This may not be the whole timeline.", false
	case len(unsourced(t.Steps)) > 0:
		return "This may not be the whole timeline. An event came from a service that was not searched, or that no longer keeps it.", false
	}
	return "Nothing is stuck in " + strings.Join(answered, ", ") + ". Every step that was found there is done.", true
}

// unsourced has one step for each event that was received, and that no outbox has.
func unsourced(steps []Step) (received []Step) {
	type event struct{ topic, id string }
	known := map[event]bool{}
	for _, step := range steps {
		if step.Kind == StepPublished {
			known[event{step.Topic, labelOf(step.ID)}] = true
		}
	}
	for _, step := range steps {
		if e := (event{step.Topic, labelOf(step.ID)}); step.Kind == StepReceived && !known[e] {
			received, known[e] = append(received, step), true
		}
	}
	return received
}
