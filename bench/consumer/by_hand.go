package main

import (
	"context"
	"database/sql"

	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
)

const (
	createHandled = `CREATE TABLE handled (consumer text, id text, at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (consumer, id))`
	insertHandled = `INSERT INTO handled (consumer, id) VALUES ($1, $2) ON CONFLICT DO NOTHING`
)

// handInbox is the inbox that one would write oneself: begin, insert the id, apply the effect, commit.
type handInbox struct {
	service
	db       *sql.DB
	prepared map[string]*sql.Stmt
}

// runByHand has Millrace's driver and pool size. It keeps the statements that it is given prepared.
func (s service) runByHand(ctx context.Context, prepare ...string) error {
	db, err := sql.Open("postgres", s.cfg.Database.URL)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(s.cfg.Database.MaxConnections)
	db.SetMaxIdleConns(s.cfg.Database.MaxConnections)
	if _, err := db.ExecContext(ctx, createHandled); err != nil {
		return err
	}
	h := handInbox{service: s, db: db, prepared: map[string]*sql.Stmt{}}
	for _, query := range prepare {
		if h.prepared[query], err = db.PrepareContext(ctx, query); err != nil {
			return err
		}
	}
	return s.consumeByHand(ctx, h.apply)
}

func (s service) consumeByHand(ctx context.Context, apply func(context.Context, *message.Message) error) error {
	subscriber, err := s.stockSubscriber()
	if err != nil {
		return err
	}
	defer subscriber.Close()
	handlers, ctx := errgroup.WithContext(ctx)
	messages, err := subscriber.Subscribe(ctx, s.topic)
	if err != nil {
		return err
	}
	for msg := range messages { // The subscriber gives one message of each partition at a time.
		handlers.Go(func() error {
			if err := apply(context.WithoutCancel(ctx), msg); err != nil {
				return err
			}
			msg.Ack()
			return nil
		})
	}
	return handlers.Wait()
}

func (h handInbox) apply(ctx context.Context, msg *message.Message) error {
	begun, err := h.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback()
	tx := handTx{begun, h.prepared}
	result, err := tx.ExecContext(ctx, insertHandled, h.name, msg.UUID)
	if err != nil {
		return err
	}
	if fresh, err := result.RowsAffected(); err != nil || fresh == 0 {
		return err
	}
	if err := h.effect.apply(ctx, tx, eventOf(msg)); err != nil {
		return err
	}
	return tx.Commit()
}

func eventOf(msg *message.Message) millrace.Event {
	key, _ := kafka.MessageKeyFromCtx(msg.Context())
	return millrace.Event{ID: msg.UUID, Key: string(key), Payload: msg.Payload}
}

type handTx struct {
	*sql.Tx
	prepared map[string]*sql.Stmt
}

func (tx handTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if statement := tx.prepared[query]; statement != nil {
		return tx.StmtContext(ctx, statement).ExecContext(ctx, args...)
	}
	return tx.Tx.ExecContext(ctx, query, args...)
}
