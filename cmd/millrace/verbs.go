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

// listing makes cmd a list of rows that have states and groups. The caller binds q's other fields to flags.
func listing[T interface{ Next() string }](t *tool, cmd *cobra.Command, q *admin.Query, states []string, list operation[admin.Query, []T], table func(*page, []T)) *cobra.Command {
	cmd.Flags().StringVar(&q.State, "state", states[0], "one of "+strings.Join(states, ", "))
	cmd.Flags().StringVar(&q.Group, "group", "", "only the members of this group, as the errors command prints it")
	return paging(t, cmd, q, list, table)
}

// paging makes cmd a list that pages.
func paging[T interface{ Next() string }](t *tool, cmd *cobra.Command, q *admin.Query, list operation[admin.Query, []T], table func(*page, []T)) *cobra.Command {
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

// acting makes cmd change what its arguments name. The outcome has a %s for so many of noun.
func acting(t *tool, cmd *cobra.Command, s *admin.Selection, act operation[admin.Selection, admin.Changed], outcome, noun string) *cobra.Command {
	cmd.Long += "\n\nIf an id is unknown or ambiguous, or a group is not what was shown, nothing is changed."
	cmd.Flags().StringVar(&s.Group, "group", "", "every member of this group, as the errors command prints it")
	cmd.Flags().Int64Var(&s.Count, "count", 0, "with --group, how many members it must have")
	cmd.Flags().StringVar(&s.Digest, "digest", "", "with --group, the digest that it must have")
	offerMatch(cmd, &s.Match, "with --group, ")
	noting := func(op admin.Operator, ctx context.Context, s admin.Selection) (admin.Changed, error) {
		changed, err := act(op, ctx, s)
		if err == nil && changed.Count == 0 {
			t.noteUnknown(op.CheckNames(ctx, cmd.Parent().Name(), s.Consumer, s.Topic))
		}
		return changed, err
	}
	return selecting(t, cmd, s, noting, func(p *page, changed admin.Changed) {
		p.row(fmt.Sprintf(outcome, counted(changed.Count, noun)))
		if changed.Reason != "" {
			p.row(changed.Reason)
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
