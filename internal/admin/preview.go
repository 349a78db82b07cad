package admin

import (
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/store"
)

// Preview says what an action loses or repeats. The console and the CLI both show these words. Its JSON names are public.
type Preview struct {
	Effects []string `json:"effects"` // none if it only hastens what happens anyway
	// Plan changes whenever the rows do, or what the action does to one of them. A Selection can insist on it.
	Plan string `json:"plan"`
}

// effect is what an action does to one row. The zero effect loses and repeats nothing.
type effect struct {
	// who describes such rows, with a %s for the ending of the plural.
	who, what string
}

func (e effect) sentence(rows int) string {
	if rows == 1 {
		return fmt.Sprintf("For 1 %s: %s", fmt.Sprintf(e.who, ""), e.what)
	}
	return fmt.Sprintf("For each of %d %s: %s", rows, fmt.Sprintf(e.who, "s"), e.what)
}

func harmless[Entry any](Entry) effect { return effect{} }

// preview counts the entries by their effect, and refuses if s insists on another plan.
func (t table[Entry]) preview(s Selection, entries []Entry, effectOn func(Entry) effect) (Preview, error) {
	p, counts := Preview{Effects: []string{}}, map[effect]int{}
	var effects []effect
	steps := mapped(entries, func(entry Entry) string {
		e := effectOn(entry)
		if counts[e]++; counts[e] == 1 && e != (effect{}) {
			effects = append(effects, e)
		}
		return fmt.Sprint(t.describe(entry).seq, shortHash(e.who+e.what))
	})
	for _, e := range effects {
		p.Effects = append(p.Effects, e.sentence(counts[e]))
	}
	slices.Sort(steps)
	if p.Plan = shortHash(fmt.Sprint(steps)); s.Plan != "" && s.Plan != p.Plan {
		return p, refuse(store.ErrChanged, "what you confirmed has changed since it was shown, so nothing was changed: look again")
	}
	return p, nil
}

// carryOut calls change, unless s is a dry run or its plan is out of date.
func (t table[Entry]) carryOut(s Selection, entries []Entry, effectOn func(Entry) effect, change func() (Changed, error)) (Changed, error) {
	p, err := t.preview(s, entries, effectOn)
	if err != nil || s.DryRun {
		return Changed{Preview: p}, err
	}
	changed, err := change()
	changed.Preview = p
	return changed, err
}
