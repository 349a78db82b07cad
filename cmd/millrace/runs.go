package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

func (t *tool) runsCommand() *cobra.Command {
	v := &verbs[admin.Run]{
		name: "runs", short: "Inspect and mend background runs",
		rows: "runs", stuck: "failed and failing runs", all: "failed run",
		states: admin.RunStates(), filters: []string{"kind"},
		list: view[admin.Query, []admin.Run]{read: admin.Operator.ListRuns, print: printRuns, cmd: &cobra.Command{
			Use:     "list",
			Short:   "List runs, newest first",
			Long:    "List runs, newest first. A schedule's ticks have the kind schedule:NAME. A run whose worker has\ndied is waiting. --state failing lists the unfinished runs that have failed three times or more.",
			Example: "  millrace runs list -c service.yaml --state failed",
		}},
		show: view[admin.Selection, admin.Run]{read: admin.Operator.ShowRun, print: printRun, cmd: &cobra.Command{
			Use:     "show ID",
			Short:   "Show a run with its error, arguments and checkpoint",
			Example: "  millrace runs show -c service.yaml ID --json",
		}},
		errors: admin.Operator.RunErrors,
		retry: action{do: admin.Operator.RetryRuns, outcome: "Made %s due now, for a running worker to start.", noun: "run", cmd: &cobra.Command{
			Use:   "retry (ID... | --all | --group GROUP --count N)",
			Short: "Start waiting, failed or cancelled runs now",
			Long: "Start waiting runs now, and failed or cancelled ones again from their checkpoint, with fresh attempts.\n" +
				"A run whose failure hook has committed is refused, because its work has been undone. So is one\n" +
				"whose unique key another unfinished run of its kind has.",
			Example: "  millrace runs retry -c service.yaml --all --kind valuation",
		}},
		giveUp: action{do: admin.Operator.CancelRuns, outcome: "Cancelled %s.", noun: "run", cmd: &cobra.Command{
			Use:     "cancel (ID... | --group GROUP --count N)",
			Short:   "Cancel waiting, running or failed runs",
			Long:    "End waiting runs and write off failed ones. A running run is interrupted when its worker next\nrenews its lease. What a run has committed stays. A failure hook that has not committed is called off.",
			Example: "  millrace runs cancel -c service.yaml ID",
		}},
	}
	s := &v.selection
	v.retry.cmd.Flags().StringVar(&s.Kind, "kind", "", "with --all, only runs of this kind")
	v.retry.cmd.Args = func(*cobra.Command, []string) error {
		if s.Kind != "" && !s.All && s.Group == "" {
			return errors.New("--kind goes with --all")
		}
		return nil
	}
	return v.command(t)
}

// runState also says what has become of the run's compensation.
func runState(r admin.Run) string {
	switch {
	case r.OwesHook:
		return r.State + ", compensation owed"
	case !r.HookDoneAt.IsZero():
		return r.State + ", compensated"
	case r.HookCalledOff:
		return r.State + ", compensation called off"
	case r.KeepsFailing:
		return r.State + ", keeps failing"
	}
	return r.State
}

func printRuns(p *page, runs []admin.Run) {
	p.row("ID", "STATE", "KIND", "DUE", "FAILURES", "CRASHES", "ERROR")
	for _, r := range runs {
		p.row(r.ID, runState(r), r.Kind, moment(r.DueAt), number(r.Failures), number(r.Crashes), p.listedError(r.LastError, r.ErrorIsPast))
	}
}

func printRun(p *page, r admin.Run) {
	p.field("ID", r.ID)
	p.field("State", runState(r))
	p.field("Kind", r.Kind)
	p.field("Unique key", r.UniqueKey)
	p.field("Created", moment(r.CreatedAt))
	p.field("Due", moment(r.DueAt))
	p.field("Cancelled", moment(r.CancelledAt))
	p.field("Finished", moment(r.FinishedAt))
	p.field("Failures", number(r.Failures))
	p.field("Crashes", number(r.Crashes))
	p.field(errorLabel(r.ErrorIsPast), r.LastError)
	p.field("Put off since", moment(r.DeferredAt))
	if r.OwesHook {
		p.field("Compensated", "not yet")
	} else {
		p.field("Compensated", moment(r.HookDoneAt))
	}
	p.field("OnFailure error", r.HookError)
	p.field("Arguments", p.clip(r.Args, contentWidth))
	p.field("Checkpoint", p.clip(r.Checkpoint, contentWidth))
}
