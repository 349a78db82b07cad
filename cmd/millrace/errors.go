package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin"
)

// errorsCommand prints the errors of a command group's rows. The caller binds q's names to flags.
func errorsCommand(t *tool, parent, rows string, q *admin.Query, read operation[admin.Query, []admin.ErrorGroup]) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "errors",
		Short: "Count " + rows + " by error",
		Long: "Count " + rows + ` by error, with # for each word that holds a digit. List a group's members
with --group, and act on all of them with --group and --count. Add --digest to insist on the very
same members. If you give --key or --error here, give it there too.`,
		Example: "  millrace " + parent + " errors -c service.yaml",
		Args:    cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			groups, err := read(op, ctx, *q)
			if err != nil {
				return err
			}
			return report(t, groups, printErrors)
		}),
	}
	return t.offerJSON(cmd)
}

func offerMatch(cmd *cobra.Command, m *admin.Match, when string) {
	cmd.Flags().StringVar(&m.Key, "key", "", when+"only those with this key")
	cmd.Flags().StringVar(&m.KeyBase64, "key-base64", "", when+"only those with this key, in base64")
	cmd.Flags().StringVar(&m.Error, "error", "", when+"only those whose last error contains this text")
}

func printErrors(p *page, groups []admin.ErrorGroup) {
	if len(groups) == 0 {
		p.row("Nothing matches.")
		return
	}
	p.row("GROUP", "COUNT", "DIGEST", "OF", "ERROR")
	for _, g := range groups {
		of := cmp.Or(g.Kind, g.Topic)
		if g.Consumer != "" {
			of = g.Consumer + " on " + of
		}
		p.row(g.Group, number(g.Count), g.Digest, of, p.clip(g.Error, 2*errorWidth))
	}
}

// listedError keeps an error that is over from looking current.
func (p *page) listedError(text string, past bool) string {
	if past {
		text = "(past) " + text
	}
	return p.clip(text, errorWidth)
}

func errorLabel(past bool) string {
	if past {
		return "Past error"
	}
	return "Error"
}
