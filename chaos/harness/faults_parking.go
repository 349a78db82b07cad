package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	brokenOneIn = 10
	// parkedQueues is how many aggregates must be held up, each with events behind the one that failed.
	parkedQueues = 6
	queueLength  = 3
)

// parkingFaults are in the database's lane because the operator needs the database, and a sure answer from it.
func parkingFaults() []fault {
	return []fault{{name: "events-parked", lane: databaseLane, length: 8 * time.Second, inject: parkEvents}}
}

// parkEvents has the handler fail for some accounts until their events park. The operator skips a
// few, and retries the rest once the accounts are mended. Writers go on adding to the same queues.
func parkEvents(ctx context.Context, s *strike) (string, error) {
	if err := s.breakAccounts(ctx, int(s.pick%brokenOneIn), brokenOneIn); err != nil {
		return "", err
	}
	queues, err := s.awaitQueues(ctx)
	var doomed []string
	if err == nil {
		// Two events that failed, one in the middle of its queue, and two in a row.
		doomed = []string{queues[0][0], queues[1][0], queues[2][1], queues[3][0], queues[3][1]}
		err = s.skip(ctx, doomed)
	}
	retried, retryErr := s.operator.change(ctx, "inbox", "retry", "--all") // too early, so they must park again
	_, mendErr := s.db.ExecContext(ctx, "DELETE FROM broken")
	if err := errors.Join(err, retryErr, mendErr); err != nil {
		return "", err
	}
	if retried < parkedQueues {
		return "", fmt.Errorf("`inbox retry --all` found %d of at least %d aggregates", retried, parkedQueues)
	}
	return fmt.Sprintf("an operator skipped %d parked events, and retried %d aggregates", len(doomed), retried), s.retryParked(ctx)
}

// breakAccounts has the handler fail for one account in oneIn, from first on. It goes by name, since
// early in a run the writers have yet to open most accounts.
func (r *run) breakAccounts(ctx context.Context, first, oneIn int) error {
	var rows []string
	for account := first; account < accounts; account += oneIn {
		rows = append(rows, fmt.Sprintf("('a%03d')", account))
	}
	_, err := r.db.ExecContext(ctx, "INSERT INTO broken VALUES "+strings.Join(rows, ", ")) //nolint:gosec // only numbers go in
	return err
}

// retryParked has the operator retry until nothing is parked.
func (r *run) retryParked(ctx context.Context) error {
	return awaitEmpty(ctx, "the retried events to be applied", func() (int64, error) {
		left, err := r.operator.change(ctx, "inbox", "retry", "--all")
		return int64(left), err
	})
}

// awaitQueues returns the ids of the parked events of some broken accounts, each account's in order.
func (s *strike) awaitQueues(ctx context.Context) (queues [][]string, err error) {
	err = await(ctx, "events to park", func() error {
		broken, err := s.db.lines(ctx, "SELECT account FROM broken")
		if err != nil {
			return err
		}
		var parked []struct{ ID, Key string }
		if err := s.operator.ask(ctx, &parked, "inbox", "list", "--state", "parked", "--topic", topic, "--limit", "10000"); err != nil {
			return err
		}
		byAccount := map[string][]string{}
		for _, e := range parked {
			byAccount[e.Key] = append(byAccount[e.Key], e.ID)
		}
		queues = nil
		for _, account := range broken {
			if len(byAccount[account]) >= queueLength {
				queues = append(queues, byAccount[account])
			}
		}
		if len(queues) < parkedQueues {
			return fmt.Errorf("%d of the %d broken accounts have a queue, and %d must", len(queues), len(broken), parkedQueues)
		}
		return nil
	})
	return queues, err
}

func (s *strike) skip(ctx context.Context, ids []string) error {
	// A process that is frozen with a lock can make the command fail, and then it has changed nothing.
	err := await(ctx, "the operator to skip events", func() error {
		_, err := s.operator.change(ctx, append([]string{"inbox", "skip"}, ids...)...)
		return err
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		s.note(fmt.Appendln(nil, "skipped", id, time.Now().UnixMilli()))
	}
	return nil
}
