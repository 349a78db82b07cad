package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

var errDeclined = errors.New("not confirmed, so nothing was changed")

// keyboardFor returns stdin if both it and stderr, which shows the question, are terminals.
func keyboardFor(stderr io.Writer) io.Reader {
	if screen, ok := stderr.(*os.File); ok && isTerminal(screen) && isTerminal(os.Stdin) {
		return os.Stdin
	}
	return nil
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull) // the one other character device that a script gives
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

// changing makes cmd an action that says what it loses or repeats. At a terminal it asks first.
func changing(t *tool, cmd *cobra.Command, s *admin.Selection, do operation[admin.Selection, admin.Changed], outcome func(*page, admin.Changed)) *cobra.Command {
	var yes bool
	cmd.Flags().BoolVar(&s.DryRun, "dry-run", false, "only say what would be lost or repeated")
	cmd.Flags().StringVar(&s.Plan, "plan", "", "refuse unless all is still as in the dry run that printed this `plan`")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask at a terminal")
	cmd.RunE = t.withOperator(func(ctx context.Context, op admin.Operator, ids []string) (err error) {
		s.IDs = ids
		asks := t.keyboard != nil && !yes && !s.DryRun && s.Plan == ""
		if asks {
			if s.Plan, err = t.confirm(ctx, op, *s, do); err != nil {
				return err
			}
		}
		changed, err := do(op, ctx, *s)
		switch {
		case err != nil:
			return err
		case s.DryRun:
			return report(t, changed.Preview, printPreview)
		case !asks:
			t.tell(changed.Preview)
		}
		return report(t, changed, outcome)
	})
	return t.offerJSON(cmd)
}

// confirm returns the plan that the operator agreed to. It asks only if something is at stake.
func (t *tool) confirm(ctx context.Context, op admin.Operator, s admin.Selection, do operation[admin.Selection, admin.Changed]) (string, error) {
	s.DryRun = true
	dry, err := do(op, ctx, s)
	if err != nil || len(dry.Preview.Effects) == 0 {
		return dry.Preview.Plan, err
	}
	t.tell(dry.Preview)
	return dry.Preview.Plan, t.ask(ctx)
}

// ask fails unless the operator agrees to go on.
func (t *tool) ask(ctx context.Context) error {
	fmt.Fprint(t.stderr, "Go on? [y/N] ")
	answers := make(chan string, 1)
	go func() { // a read of the terminal cannot be interrupted, so this may last until the process ends
		line, _ := bufio.NewReader(t.keyboard).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errDeclined
}

// tell writes to stderr, since scripts read the outcome from stdout.
func (t *tool) tell(preview admin.Preview) {
	for _, effect := range preview.Effects {
		fmt.Fprintln(t.stderr, effect)
	}
}

func printPreview(p *page, preview admin.Preview) {
	for _, effect := range preview.Effects {
		p.row(effect)
	}
	if len(preview.Effects) == 0 {
		p.row("This loses and repeats nothing.")
	}
	p.row("Nothing was changed. To do exactly this, give --plan " + preview.Plan + " in place of --dry-run.")
}
