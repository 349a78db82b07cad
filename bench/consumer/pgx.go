package main

import (
	"context"
	"database/sql"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

// onPgx runs a style on a pgx pool at its defaults, which keep every statement prepared.
func (s service) onPgx(ctx context.Context, style func(context.Context, *pgxpool.Pool) error) error {
	settings, err := pgxpool.ParseConfig(s.cfg.Database.URL)
	if err != nil {
		return err
	}
	settings.MaxConns = int32(s.cfg.Database.MaxConnections)
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return err
	}
	defer pool.Close()
	return style(ctx, pool)
}

func (s service) handleOnPgx(ctx context.Context, pool *pgxpool.Pool) error {
	return s.runMillrace(ctx, func(ctx context.Context, client *millrace.Client) error {
		err := client.Handle(s.name, s.topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			return s.effect.apply(ctx, pgxExecutor{millracepgx.Native(tx)}, e)
		})
		if err != nil {
			return err
		}
		return client.Run(ctx)
	}, millracepgx.WithPool(pool))
}

func (s service) byHandOnPgx(ctx context.Context, pool *pgxpool.Pool) error {
	if _, err := pool.Exec(ctx, createHandled); err != nil {
		return err
	}
	return s.consumeByHand(ctx, func(ctx context.Context, msg *message.Message) error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if tag, err := tx.Exec(ctx, insertHandled, s.name, msg.UUID); err != nil || tag.RowsAffected() == 0 {
				return err
			}
			return s.effect.apply(ctx, pgxExecutor{tx}, eventOf(msg))
		})
	})
}

// pgxExecutor gives no result, which an effect never reads.
type pgxExecutor struct{ millracepgx.Querier }

func (e pgxExecutor) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	_, err := e.Exec(ctx, query, args...)
	return nil, err
}
