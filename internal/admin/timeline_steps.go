package admin

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	delayedstore "github.com/millrace/millrace/internal/store/delayed"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
)

// clockSlack allows for the clocks of two databases, and for the time that a measure of lag takes.
const clockSlack = 5 * time.Second

// longDeferral is when the warning runs_deferred rises.
const longDeferral = time.Hour

func stepsOf(accounts []account, now time.Time) []Step {
	var published, others []Step
	for _, a := range accounts {
		for _, e := range slices.Backward(a.outbox.entries) {
			published = append(published, a.publishedStep(e, now))
		}
	}
	for _, a := range accounts {
		others = append(others, a.receivedSteps(published)...)
	}
	sent := slices.Clone(published)
	for _, step := range unsourced(slices.Concat(published, others)) { // what one consumer has got, the others should get too
		step.State, step.Outbox = "sent", &OutboxEvent{SentAt: step.At}
		sent = append(sent, step)
	}
	for _, a := range accounts {
		others = append(others, a.missingSteps(sent, others, now)...)
	}
	for _, a := range accounts {
		for _, r := range slices.Backward(a.runs.entries) {
			others = append(others, a.runStep(r, now))
		}
		for _, e := range slices.Backward(a.delayed.entries) {
			others = append(others, a.delayedStep(e, now))
		}
	}
	return inCausalOrder(append(published, others...))
}

// inCausalOrder sorts by time, but never puts a step before its cause, since each database has its own
// clock. It takes the published steps first, then the received ones, and then the rest.
func inCausalOrder(steps []Step) []Step {
	type placed struct {
		Step
		at, story time.Time // story keeps the steps of one event together where times are equal
	}
	type source struct{ service, id string } // with no service, the event's publication
	all, causes := make([]placed, len(steps)), map[source]placed{}
	for i, step := range steps {
		p, id := placed{step, step.At, step.At}, labelOf(cmp.Or(step.CauseID, step.ID))
		cause, found := causes[source{step.Service, id}]
		if !found || step.Kind != StepRun {
			cause, found = causes[source{id: id}]
		}
		if found && step.Kind != StepPublished {
			if p.story = cause.story; cause.at.After(p.at) {
				p.at = cause.at
			}
			if step.Kind == StepRun {
				p.Key = cause.Key
			}
		}
		from := source{id: id}
		if step.Kind == StepReceived {
			from.service = step.Service
		}
		if first, seen := causes[from]; (step.Kind == StepPublished || step.Kind == StepReceived) && (!seen || p.at.Before(first.at)) {
			causes[from] = p
		}
		all[i] = p
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Or(a.at.Compare(b.at), a.story.Compare(b.story)) })
	return mapped(all, func(p placed) Step { return p.Step })
}

func (a account) publishedStep(e outboxstore.FoundEvent, now time.Time) Step {
	row := outboxEvent(e.OutboxEntry)
	step := Step{
		Service: a.config.Service, Kind: StepPublished, State: row.State, At: e.CreatedAt, ID: e.ID, Seq: e.Seq, Type: e.Type, Topic: e.Topic,
		Key: row.Key, CorrelationID: e.Correlation, Outbox: &row, Summary: fmt.Sprintf("published %s to %s", e.Type, e.Topic),
	}
	isBehind := row.State == "pending" && e.Key != "" && slices.ContainsFunc(a.outbox.entries, func(other outboxstore.FoundEvent) bool {
		return other.Topic == e.Topic && other.Key == e.Key && other.Position < e.Position && other.SentAt.IsZero() && other.SkippedAt.IsZero()
	})
	switch {
	case row.State == "sent":
	case row.State == "skipped":
		step.Summary += ", and an operator skipped it"
	case row.State == "blocked":
		step.Summary += ", but cannot send it"
		step.Attempts, step.Error = e.Attempts, e.LastError
		step.stick("Mend the cause, and the forwarder sends it at its next try.", a.retry("outbox", e.ID, e.Seq))
	case isBehind:
		step.Summary += ", behind an earlier event of its key"
	case now.Sub(cmp.Or(e.ReplayedAt, e.CreatedAt)) > a.config.Forwarder.AlarmAge:
		step.Summary += ", but has not sent it"
		step.stick(forwarderAdvice, a.command("Check", "doctor"))
	}
	return step
}

const forwarderAdvice = "Check that a forwarder runs, and reaches Kafka."

func (a account) delayedStep(e delayedstore.FoundEvent, now time.Time) Step {
	row := delayedEvent(e.DelayedEntry)
	step := Step{
		Service: a.config.Service, Kind: StepDelayed, State: delayedState, At: e.CreatedAt, ID: e.ID, Seq: e.Seq, Type: e.Type, Topic: e.Topic,
		Key: row.Key, CorrelationID: e.Correlation, Delayed: &row,
		Summary: fmt.Sprintf("delayed %s to %s until %s", e.Type, e.Topic, e.DueAt.UTC().Format(time.RFC3339)),
	}
	if now.Sub(e.DueAt) > a.config.Forwarder.AlarmAge {
		step.State = "overdue"
		step.stick(forwarderAdvice, a.command("Check", "doctor"))
	}
	return step
}

type arrival struct{ topic, id, consumer string }

func (a account) receivedSteps(published []Step) (steps []Step) {
	sources := map[arrival]Step{}
	for _, p := range published {
		sources[arrival{topic: p.Topic, id: labelOf(p.ID)}] = p
	}
	for _, e := range slices.Backward(a.applied.entries) {
		step := a.receivedStep(sources[arrival{topic: e.Topic, id: e.ID}], e.Consumer, "applied", "applied %s")
		step.ID, step.Topic, step.At = e.ID, e.Topic, e.SeenAt
		steps = append(steps, step)
	}
	for _, e := range slices.Backward(a.parked.entries) {
		steps = append(steps, a.parkedStep(e))
	}
	return steps
}

// missingSteps has a step for each subscription that lacks an event which was sent.
func (a account) missingSteps(published, received []Step, now time.Time) (steps []Step) {
	arrived := map[arrival]bool{}
	for _, step := range received {
		if step.Service == a.config.Service {
			arrived[arrival{step.Topic, step.ID, step.Consumer}] = true
		}
	}
	held := map[arrival]bool{} // one stuck step for each subscription is enough
	for _, p := range published {
		for _, sub := range a.subscriptions {
			if p.State != "sent" || sub.Topic != p.Topic || a.arrivalsCut || arrived[arrival{p.Topic, labelOf(p.ID), sub.Consumer}] {
				continue
			}
			step, of := a.missingStep(p, sub, now), arrival{topic: sub.Topic, consumer: sub.Consumer}
			if held[of] {
				step.Stuck, step.Error, step.Advice, step.Action = false, "", "", nil
			}
			steps, held[of] = append(steps, step), held[of] || step.Stuck
		}
	}
	return steps
}

// receivedStep has the event's type for the verb in summary. event is zero if no outbox has it.
func (a account) receivedStep(event Step, consumer, state, summary string) Step {
	if summary = fmt.Sprintf(summary, cmp.Or(event.Type, "an event")); consumer != a.config.Service {
		summary += " (consumer " + consumer + ")"
	}
	return Step{
		Service: a.config.Service, Kind: StepReceived, State: state, Summary: summary, Consumer: consumer,
		ID: event.ID, Type: event.Type, Topic: event.Topic, Key: event.Key, CorrelationID: event.CorrelationID,
	}
}

func (a account) parkedStep(e inboxstore.ParkedEntry) Step {
	row := inboxEvent(e)
	event := Step{ID: e.ID, Type: row.Type, Topic: e.Topic, Key: row.Key, CorrelationID: asText(telemetry.CorrelationOf(e.Headers))}
	step := a.receivedStep(event, e.Consumer, row.State, map[string]string{
		"blocked": "parked %s", "queued": "queued %s for its turn", "skipped": "skipped %s, as an operator asked",
		stateWaiting: "holds %s until missing events come", stateLate: "holds %s, which came after later ones",
	}[row.State])
	step.At, step.Seq, step.Attempts, step.Parked = e.ParkedAt, e.Seq, e.Attempts, &row
	switch {
	case row.State == "blocked":
		step.stick("Mend the cause, and retry it. Later events of its key wait behind it.", a.retry("inbox", e.ID, e.Seq))
	case row.State == stateLate:
		step.stick("A retry applies it out of order, and a skip gives it up.", a.retry("inbox", e.ID, e.Seq))
	case beginsAtGap(e):
		replay := a.command("Replay", "outbox", "replay", "--topic", e.Topic, "--key", row.Key)
		replay.Service = row.Producer
		step.stick(fmt.Sprintf("It lacks %s, which %s can send again.", row.Missing, row.Producer), replay)
	}
	if step.Stuck {
		step.Error = e.LastError
	}
	return step
}

// missingStep tells why sub has no row for an event that was sent.
func (a account) missingStep(event Step, sub subscription, now time.Time) (step Step) {
	sent := event.Outbox.SentAt
	surely := sent.Add(clockSlack)
	switch {
	case event.At.Before(sub.startsAt):
		step = a.receivedStep(event, sub.Consumer, "unknown", "has no record of %s, which is older than its start")
	case now.Sub(sent) > a.config.Inbox.Retention:
		step = a.receivedStep(event, sub.Consumer, "unknown", "no longer remembers whether it applied %s")
	case sub.measuredAt.After(surely) && (sub.Lag == 0 || sub.oldestAt.After(surely)):
		step = a.receivedStep(event, sub.Consumer, "unknown", "has read past %s, and has no record of it")
	default:
		step = a.receivedStep(event, sub.Consumer, "awaited", "has yet to apply %s")
		a.explainWait(&step, sub, sent)
	}
	step.At = sent
	return step
}

func (a account) explainWait(step *Step, sub subscription, sent time.Time) {
	isFailing := sub.LastError != "" && !sub.ErrorIsPast && sub.LastErrorAt.After(sent)
	switch detail, remedy := sub.Trouble(); {
	case sub.Paused && sub.UnfinishedReset == "":
		resume := a.command("Resume", "consumer", "resume", sub.Consumer, "--topic", sub.Topic)
		resume.Route, resume.Body = "consumers/resume", &ActionBody{Consumer: sub.Consumer, Topic: sub.Topic}
		step.stick("The consumer is paused.", resume)
	case detail != "":
		step.stick("It waits because "+detail+": "+remedy+".", a.command("Check", "consumer", "list"))
	case isFailing:
		step.stick("The consumer is failing, on this event or on another. Mend the cause, and it goes on.", a.command("Check", "consumer", "list"))
	}
	if isFailing {
		step.Error = sub.LastError
	}
}

func (a account) runStep(r runstore.FoundRun, now time.Time) Step {
	row := runOf(r.RunEntry)
	step := Step{
		Service: a.config.Service, Kind: StepRun, State: r.State, At: r.CreatedAt, ID: r.ID, Seq: r.Seq, Type: r.Kind, CorrelationID: r.Correlation,
		CauseID: r.CauseID, Attempts: r.Failures, Run: &row, Summary: "enqueued the run " + r.Kind,
	}
	if !row.ErrorIsPast {
		step.Error = r.LastError
	}
	switch {
	case r.OwesHook:
		step.Summary, step.Error = step.Summary+", which has failed and still owes its OnFailure", cmp.Or(r.HookError, r.LastError)
		step.stick("Mend the cause, and a worker completes OnFailure at its next try.", a.command("Show", "runs", "show", r.ID))
	case isCompensated(r.RunEntry):
		step.Summary += ", which failed and was compensated"
	case (r.State == runstore.Failed || r.State == runstore.Cancelled) && a.laterSucceeded(r):
		step.Summary, step.Error, step.madeGood = step.Summary+", whose work a later run has done", "", true
	case r.State == runstore.Failed:
		step.Summary += ", which has failed"
		step.stick("Mend the cause, and retry it.", a.retry("runs", r.ID, 0))
	case r.KeepsFailing:
		step.Summary += ", which keeps failing"
		step.stick("Mend the cause, and its next attempt goes on.", a.retry("runs", r.ID, 0))
	case r.FinishedAt.IsZero() && !r.DeferredAt.IsZero() && now.Sub(r.DeferredAt) > longDeferral:
		step.Summary += ", which keeps putting itself off"
		step.stick("Remove what it waits for, or cancel it.", a.command("Show", "runs", "show", r.ID))
	case r.State == "waiting" && now.Sub(r.DueAt) > a.config.Forwarder.AlarmAge:
		step.Summary += ", which is overdue"
		step.stick("Check that a process works this job, and has a free slot.", a.command("Check", "status"))
	}
	return step
}

func (a account) laterSucceeded(r runstore.FoundRun) bool {
	return r.UniqueKey != "" && slices.ContainsFunc(a.runs.entries, func(later runstore.FoundRun) bool {
		return later.Seq > r.Seq && later.Kind == r.Kind && later.UniqueKey == r.UniqueKey && later.State == runstore.Succeeded
	})
}

func (s *Step) stick(advice string, action *Action) {
	s.Stuck, s.Advice, s.Action = true, advice, action
}

// retry names the row by its seq too, unless that is 0.
func (a account) retry(list, id string, seq int64) *Action {
	words, body := []string{list, "retry"}, &ActionBody{IDs: []string{id}}
	if seq > 0 {
		words, body.Seqs = append(words, "--seq", strconv.FormatInt(seq, 10)), []int64{seq}
	}
	if !strings.HasPrefix(id, "-") { // which would be taken for a flag
		words = append(words, id)
	}
	action := a.command("Retry", words...)
	action.Route, action.Body = list+"/retry", body
	return action
}

func (a account) command(label string, words ...string) *Action {
	return &Action{Service: a.config.Service, Label: label, Command: "millrace " + strings.Join(mapped(words, ShellWord), " ")}
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// ShellWord quotes text that a shell would otherwise act on.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
