package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/telemetry"
)

// group holds subcommands. Left to itself, cobra would answer an unknown one with help and success.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, command := range commands {
		names = append(names, command.Name())
	}
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("%s needs a command: %s", name, strings.Join(names, ", "))
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// operation is a method of admin.Operator.
type operation[In, Out any] = func(admin.Operator, context.Context, In) (Out, error)

// paged is a row of a list.
type paged interface{ Next() string }

// verbs describes the five commands that the outbox, the inbox and the runs each have.
// It holds what differs between them: their help, their filters and the operator's methods.
type verbs[Row paged] struct {
	name, short string
	rows        string   // what the help calls them, such as "events"
	stuck       string   // and those that have failed, such as "blocked events"
	all         string   // and one of those that retry --all takes, such as "parked event"
	states      []string // the first is the default
	filters     []string // some of consumer, topic and kind
	idsRepeat   bool     // so --seq and the filters choose among the rows with an id

	list          view[admin.Query, []Row]
	show          view[admin.Selection, Row]
	errors        operation[admin.Query, []admin.ErrorGroup]
	retry, giveUp action

	query     admin.Query // the flags fill these two
	selection admin.Selection
}

// view is a command that prints what it reads.
type view[In, Out any] struct {
	cmd   *cobra.Command
	read  operation[In, Out]
	print func(*page, Out)
}

// action is a command that changes rows. Its outcome has a %s for so many of noun.
type action struct {
	cmd           *cobra.Command
	do            operation[admin.Selection, admin.Changed]
	outcome, noun string
}

// command returns the five, and any more, under their parent.
func (v *verbs[Row]) command(t *tool, more ...*cobra.Command) *cobra.Command {
	q, s := &v.query, &v.selection
	list := paging(t, v.list.cmd, q, v.list.read, v.list.print)
	list.Flags().StringVar(&q.State, "state", v.states[0], "one of "+strings.Join(v.states, ", "))
	list.Flags().StringVar(&q.Group, "group", "", "only the members of this group, as the errors command prints it")
	causes := errorsCommand(t, v.name, v.stuck, q, v.errors)
	for _, cmd := range []*cobra.Command{list, causes} {
		v.offerFilters(cmd, map[string]*string{"consumer": &q.Consumer, "topic": &q.Topic, "kind": &q.Kind})
		offerMatch(cmd, &q.Match, "")
	}

	show, retry, giveUp := showing(t, v.show.cmd, s, v.show.read, v.show.print), acting(t, v.retry, s), acting(t, v.giveUp, s)
	retry.Flags().BoolVar(&s.All, "all", false, "every "+v.all)
	giveUp.Args = idsOrGroup(s)
	if v.idsRepeat {
		for _, cmd := range []*cobra.Command{show, retry, giveUp} {
			offerSeq(cmd, s)
			v.offerFilters(cmd, map[string]*string{"consumer": &s.Consumer, "topic": &s.Topic, "kind": &s.Kind})
		}
	}
	return group(v.name, v.short, append([]*cobra.Command{list, show, retry, giveUp, causes}, more...)...)
}

func (v *verbs[Row]) offerFilters(cmd *cobra.Command, targets map[string]*string) {
	for _, name := range v.filters {
		cmd.Flags().StringVar(targets[name], name, "", "only "+v.rows+" of this "+name)
	}
}

func offerSeq(cmd *cobra.Command, s *admin.Selection) {
	cmd.Flags().Int64SliceVar(&s.Seqs, "seq", nil, "of events with equal ids, the one with this `seq`")
}

// paging makes cmd a list that pages.
func paging[T paged](t *tool, cmd *cobra.Command, q *admin.Query, list operation[admin.Query, []T], table func(*page, []T)) *cobra.Command {
	cmd.Flags().StringVar(&q.After, "after", "", "start after the row with this `cursor`")
	cmd.Flags().IntVar(&q.Limit, "limit", admin.DefaultLimit, fmt.Sprintf("the most rows to print, up to %d", admin.MaxLimit))
	cmd.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		if q.Limit < 1 || q.Limit > admin.MaxLimit {
			return fmt.Errorf("--limit must be from 1 to %d", admin.MaxLimit)
		}
		return nil
	})
	cmd.RunE = t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
		oneMore := *q
		if q.Group != "" && !cmd.Flags().Changed("state") {
			oneMore.State = ""
		}
		oneMore.Limit = min(q.Limit+1, admin.MaxLimit)
		rows, err := list(op, ctx, oneMore)
		if err != nil {
			return err
		}
		err = report(t, rows[:min(len(rows), q.Limit)], func(p *page, rows []T) {
			switch {
			case len(rows) == 0 && q.Group != "":
				p.row("Nothing matches in that group.")
			case len(rows) == 0 && q.State == "":
				p.row("Nothing matches.")
			case len(rows) == 0:
				p.row("Nothing matches, with --state " + q.State + ".")
			default:
				table(p, rows)
			}
		})
		if len(rows) == 0 {
			t.noteUnknown(op.CheckNames(ctx, cmd.Parent().Name(), q.Consumer, q.Topic))
		} else if len(rows) == oneMore.Limit {
			t.noteCut(q.Limit, rows[q.Limit-1].Next())
		}
		return err
	})
	return t.offerJSON(cmd)
}

func (t *tool) noteUnknown(err error) {
	if err != nil {
		fmt.Fprintln(t.stderr, "Note:", telemetry.ErrorText(err))
	}
}

func (t *tool) noteCut(limit int, cursor string) {
	out := t.stdout
	if t.asJSON {
		out = t.stderr
	}
	fmt.Fprintf(out, "The list is cut at %s: narrow it with filters, raise --limit (up to %d), or go on with --after %s\n",
		counted(int64(limit), "row"), admin.MaxLimit, cursor)
}

// showing makes cmd print the one thing that its argument names.
func showing[T any](t *tool, cmd *cobra.Command, s *admin.Selection, show operation[admin.Selection, T], details func(*page, T)) *cobra.Command {
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
		if len(s.Seqs) > 1 {
			return errors.New("show takes one --seq")
		}
		return nil
	})
	return selecting(t, cmd, s, show, details)
}

// acting makes an action's command change what its arguments name.
func acting(t *tool, a action, s *admin.Selection) *cobra.Command {
	cmd := a.cmd
	cmd.Long += "\n\nIf an id is unknown or ambiguous, or a group is not what was shown, nothing is changed."
	cmd.Flags().StringVar(&s.Group, "group", "", "every member of this group, as the errors command prints it")
	cmd.Flags().Int64Var(&s.Count, "count", 0, "with --group, how many members it must have")
	cmd.Flags().StringVar(&s.Digest, "digest", "", "with --group, the digest that it must have")
	offerMatch(cmd, &s.Match, "with --group, ")
	noting := func(op admin.Operator, ctx context.Context, s admin.Selection) (admin.Changed, error) {
		changed, err := a.do(op, ctx, s)
		if err == nil && changed.Count == 0 && !s.DryRun {
			t.noteUnknown(op.CheckNames(ctx, cmd.Parent().Name(), s.Consumer, s.Topic))
		}
		return changed, err
	}
	return changing(t, cmd, s, noting, func(p *page, changed admin.Changed) {
		p.row(fmt.Sprintf(a.outcome, counted(changed.Count, a.noun)))
		if changed.Reason != "" {
			p.row(changed.Reason)
		}
		if changed.Note != "" {
			p.row(changed.Note)
		}
	})
}

func idsOrGroup(s *admin.Selection) cobra.PositionalArgs {
	return func(cmd *cobra.Command, ids []string) error {
		if s.Group != "" {
			return nil
		}
		return cobra.MinimumNArgs(1)(cmd, ids)
	}
}

func selecting[T any](t *tool, cmd *cobra.Command, s *admin.Selection, do operation[admin.Selection, T], forPeople func(*page, T)) *cobra.Command {
	cmd.RunE = t.withOperator(func(ctx context.Context, op admin.Operator, ids []string) error {
		s.IDs = ids
		result, err := do(op, ctx, *s)
		if err != nil {
			return err
		}
		return report(t, result, forPeople)
	})
	return t.offerJSON(cmd)
}

func printContent(p *page, c *admin.Content) {
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		p.row("Header", p.clip(name+": "+c.Headers[name], contentWidth))
	}
	switch {
	case c.PayloadBase64 != nil:
		p.row("Payload", p.clip(string(c.PayloadBase64), contentWidth))
	case c.Payload == nil:
		p.row("Tombstone", "there is no payload")
	default:
		p.row("Payload", p.clip(*c.Payload, contentWidth))
	}
}
