package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

func sqliteFaults() []fault {
	return []fault{
		{name: "sqlite-disk-full", lane: databaseLane, needs: sqlite, length: faultTime, inject: fillDisk},
		{name: "sqlite-write-lock-held", lane: databaseLane, needs: sqlite, length: freezeTime, inject: holdWriteLock},
	}
}

func fillDisk(ctx context.Context, s *strike) (string, error) {
	var processes []*proctest.Process
	for _, m := range s.fleet.running(roles()...) {
		processes = append(processes, m.Process)
	}
	failures := func() (count int) {
		for _, p := range processes {
			count += strings.Count(p.Stdout(), "disk I/O error")
		}
		return count
	}
	before := failures()
	if err := dbtest.FillDisk(ctx, processes...); err != nil {
		return "", err
	}
	s.outage(ctx)
	failed, err := awaitRise(ctx, failures, before)
	return fmt.Sprint(failed, " transactions failed to write"), errors.Join(err, dbtest.FreeDisk(ctx, processes...))
}

func holdWriteLock(ctx context.Context, s *strike) (string, error) {
	tx, err := s.db.BeginTx(ctx, nil) // BEGIN IMMEDIATE
	if err != nil {
		return "", err
	}
	defer tx.Rollback()
	const written = "SELECT count(*) FROM postings"
	before, beforeErr := s.db.count(ctx, written)
	s.outage(ctx)
	hold(ctx, freezeTime-faultTime)
	after, afterErr := s.db.count(ctx, written)
	if after != before {
		return "", errors.New("a writer got past the lock")
	}
	return fmt.Sprint("nothing committed for ", freezeTime), errors.Join(beforeErr, afterErr)
}
