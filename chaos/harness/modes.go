package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// modes are the ways of consuming. Unless told otherwise, each has one replica. All are in one group, so every
// rebalance also hands partitions from one mode to another.
func modes() []string { return []string{"default", "concurrency", "batch", "handle-batch", "router"} }

// modeOf lets the seed choose the mode of replica 0, which is never killed. Seed 1 spares the default.
func (o options) modeOf(number int) string {
	count := len(o.modes)
	return o.modes[(number+int((o.seed-1)%uint64(count)))%count] //nolint:gosec // both are below count
}

// modeReport is what the consumers of one mode did.
type modeReport struct {
	Name               string
	Applied, Published int64
	Parked             bool
}

func (m modeReport) String() string {
	parked := "parked none"
	if m.Parked {
		parked = "parked some"
	}
	return fmt.Sprintf("Consumers in the mode %q applied %d events, published %d and %s.", m.Name, m.Applied, m.Published, parked)
}

// modeReports returns none if the consumers are a control's.
func (r *run) modeReports(ctx context.Context) (reports []modeReport, err error) {
	if r.profile.standIns[consumer] != "" {
		return nil, nil
	}
	for _, mode := range slices.Compact(slices.Sorted(slices.Values(r.modes))) {
		m := modeReport{Name: mode, Parked: slices.ContainsFunc(r.fleet.everyLife(), func(m *member) bool {
			return m.mode == mode && strings.Contains(m.Output(), "parked an event")
		})}
		err := r.db.QueryRowContext(ctx, "SELECT count(*), count(nullif(receipt, '')) FROM effects WHERE mode = $1", mode).Scan(&m.Applied, &m.Published)
		if err != nil {
			return nil, fmt.Errorf("count the effects of each mode: %w", err)
		}
		reports = append(reports, m)
	}
	return reports, nil
}

// exerciseModes has every mode publish and park. It comes before the faults, which may keep a
// replica away. A quarter of the accounts break, so that each replica's partitions have some.
func (r *run) exerciseModes(ctx context.Context) error {
	if r.profile.standIns[consumer] != "" {
		return nil
	}
	if err := r.awaitEveryMode(ctx, "publish", func(m modeReport) bool { return m.Published > 0 }); err != nil {
		return err
	}
	if err := r.breakAccounts(ctx, 0, 4); err != nil {
		return err
	}
	err := r.awaitEveryMode(ctx, "park", func(m modeReport) bool { return m.Parked })
	_, mendErr := r.db.ExecContext(ctx, "DELETE FROM broken")
	if err := errors.Join(err, mendErr); err != nil {
		return err
	}
	return r.retryParked(ctx)
}

func (r *run) awaitEveryMode(ctx context.Context, verb string, did func(modeReport) bool) error {
	return await(ctx, "every mode to "+verb+" an event", func() error {
		reports, err := r.modeReports(ctx)
		if idle := slices.DeleteFunc(reports, did); len(idle) > 0 {
			return fmt.Errorf("the mode %q has not", idle[0].Name)
		}
		return err
	})
}
