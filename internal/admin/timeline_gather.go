package admin

import (
	"context"

	"github.com/millrace/millrace/internal/telemetry"
)

// Timeline follows a key, an id or a correlation id through all the services, with up to limit rows of each kind in each.
// It fails only if it is wrongly asked.
func (s *Services) Timeline(ctx context.Context, text string, limit int) (Timeline, error) {
	if err := checkSearch(text, limit); err != nil {
		return Timeline{}, err
	}
	t := Timeline{Query: asText(text), Steps: []Step{}, Notes: []string{}}
	for _, name := range s.Names() {
		found, err := ask(ctx, s, name, func(ctx context.Context, m *Monitor) (Found, error) { return m.Search(ctx, text, limit) })
		if err != nil {
			t.Services = append(t.Services, Searched{Service: name, Unknown: true, Error: telemetry.ErrorText(err)})
			continue
		}
		t.Services = append(t.Services, Searched{Service: name, More: !found.Complete})
		for _, e := range found.Outbox.Rows {
			t.Steps = append(t.Steps, Step{Service: name, Kind: StepPublished, State: e.State, At: e.CreatedAt, ID: e.ID, Type: e.Type, Outbox: &e})
		}
	}
	return t, nil
}
