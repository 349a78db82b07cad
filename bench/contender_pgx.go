package main

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

const pgxName = "pgx"

// pgxWorkloads measure a pgx pool beside the default driver, which is the contender "millrace".
func pgxWorkloads(n scaled) []workload {
	business := commits{events{count: max(100, n(20_000)), aggregates: max(commitWriters, n(2_000)), bytes: 256}}
	backlog := drain{events: events{count: n(100_000), aggregates: n(10_000), bytes: 256}, copied: true}
	return []workload{{
		name: "pgx-commits", about: "Business commits on pgx, through Native",
		layout:  layout{figures: []figure{rateFigure("commits/s")}, note: "Both pools have the same size. Both keep every statement prepared."},
		entries: []entry{business.by(millraceForward()), business.by(onPgx())},
	}, {
		name: "pgx-drain", about: "A backlog, forwarded on pgx",
		remark:  copiedOutbox,
		entries: []entry{backlog.by(millraceForward()), backlog.by(onPgx())},
	}}
}

func onPgx() contender {
	return contender{name: pgxName, load: loadMillrace, writer: pgxWriter, command: func(t *trial, _ int) ([]string, error) {
		return t.programs.role(pgxName, append([]string{t.url}, t.kafka.addrs...)...), nil
	}}
}

func openOnPgx(ctx context.Context, cfg millrace.Config) (_ *millrace.Client, closeBoth func() error, _ error) {
	settings, err := pgxpool.ParseConfig(cfg.Database.URL)
	if err != nil {
		return nil, nil, err
	}
	settings.MaxConns = int32(cfg.Database.MaxConnections)
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, nil, err
	}
	client, err := millrace.Open(ctx, cfg, millracepgx.WithPool(pool))
	if err != nil {
		pool.Close()
		return nil, nil, err
	}
	return client, func() error {
		defer pool.Close()
		return client.Close()
	}, nil
}

func pgxWriter(ctx context.Context, t *trial) (writer, error) {
	client, closeBoth, err := openOnPgx(ctx, millraceConfig(t.url, t.kafka.addrs))
	if err != nil {
		return nil, err
	}
	t.onClose(closeBoth)
	return func(ctx context.Context, e event, beforeCommit func()) error {
		return client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			defer beforeCommit()
			if _, err := millracepgx.Native(tx).Exec(ctx, changeAccount, e.key); err != nil {
				return err
			}
			return tx.Publish(ctx, e.forMillrace(t.topic))
		})
	}, nil
}

func forwardOnPgx(ctx context.Context, url string, brokers []string) error {
	client, closeBoth, err := openOnPgx(ctx, millraceConfig(url, brokers))
	if err != nil {
		return err
	}
	return errors.Join(client.Run(ctx), closeBoth())
}
