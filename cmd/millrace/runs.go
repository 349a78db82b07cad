package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

func (t *tool) runsCommand() *cobra.Command {
	var (
		q admin.Query
		s admin.Selection
	)
	list := listing(t, &cobra.Command{
		Use:     "list",
		Short:   "List runs, newest first",
		Long:    "List runs, newest first. A schedule's ticks have the kind schedule:NAME. A run whose worker has\ndied is waiting.",
		Example: "  millrace runs list -c service.yaml --state failed",
	}, &q, admin.RunStates(), admin.Operator.ListRuns, printRuns)
	causes := errorsCommand(t, "runs", "failed runs", &q, admin.Operator.RunErrors)
	for _, cmd := range []*cobra.Command{list, causes} {
		cmd.Flags().StringVar(&q.Kind, "kind", "", "only runs of this kind")
		offerMatch(cmd, &q.Match, "")
	}

	show := showing(t, &cobra.Command{
		Use:     "show ID",
		Short:   "Show a run with its error, arguments and checkpoint",
		Example: "  millrace runs show -c service.yaml ID --json",
	}, &s, admin.Operator.ShowRun, printRun)

	retry := acting(t, &cobra.Command{
		Use:   "retry (ID... | --all | --group GROUP --count N)",
		Short: "Start waiting, failed or cancelled runs now",
		Long: "Start waiting runs now, and failed or cancelled ones again from their checkpoint, with fresh attempts.\n" +
			"A run whose failure hook has committed is refused, because its work has been undone. So is one\n" +
			"whose unique key another unfinished run of its kind has.",
		Example: "  millrace runs retry -c service.yaml --all --kind valuation",
		Args: func(*cobra.Command, []string) error {
			if s.Kind != "" && !s.All && s.Group == "" {
				return errors.New("--kind goes with --all")
			}
			return nil
		},
	}, &s, admin.Operator.RetryRuns, "Made %s due now, for a running worker to start.", "run")
	retry.Flags().BoolVar(&s.All, "all", false, "every failed run")
	retry.Flags().StringVar(&s.Kind, "kind", "", "with --all, only runs of this kind")

	cancel := acting(t, &cobra.Command{
		Use:     "cancel (ID... | --group GROUP --count N)",
		Short:   "Cancel waiting, running or failed runs",
		Long:    "End waiting runs and write off failed ones. A running run is interrupted when its worker next\nrenews its lease. What a run has committed stays. A failure hook that has not committed is called off.",
		Example: "  millrace runs cancel -c service.yaml ID",
		Args:    idsOrGroup(&s),
	}, &s, admin.Operator.CancelRuns, "Cancelled %s.", "run")
	return group("runs", "Inspect and mend background runs", list, show, retry, cancel, causes)
}

func printRuns(p *page, runs []admin.Run) {
	p.row("ID", "STATE", "KIND", "DUE", "FAILURES", "CRASHES", "ERROR")
	for _, r := range runs {
		p.row(r.ID, r.State, r.Kind, moment(r.DueAt), number(r.Failures), number(r.Crashes), p.listedError(r.LastError, r.ErrorIsPast))
	}
}

func printRun(p *page, r admin.Run) {
	p.field("ID", r.ID)
	p.field("State", r.State)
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
