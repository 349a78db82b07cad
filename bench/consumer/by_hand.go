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
	prepared *sql.Stmt
}

// runByHand has Millrace's driver and pool size. With prepare it keeps its insert prepared, as Millrace does.
func (s service) runByHand(ctx context.Context, prepare bool) error {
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
	h := handInbox{service: s, db: db}
	if prepare {
		if h.prepared, err = db.PrepareContext(ctx, insertHandled); err != nil {
			return err
		}
		defer h.prepared.Close()
	}
	return h.consume(ctx)
}

func (h handInbox) consume(ctx context.Context) error {
	subscriber, err := h.stockSubscriber()
	if err != nil {
		return err
	}
	defer subscriber.Close()
	handlers, ctx := errgroup.WithContext(ctx)
	messages, err := subscriber.Subscribe(ctx, h.topic)
	if err != nil {
		return err
	}
	for msg := range messages { // The subscriber gives one message of each partition at a time.
		handlers.Go(func() error {
			if err := h.apply(context.WithoutCancel(ctx), msg); err != nil {
				return err
			}
			msg.Ack()
			return nil
		})
	}
	return handlers.Wait()
}

func (h handInbox) apply(ctx context.Context, msg *message.Message) error {
	tx, err := h.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	result, err := h.insert(ctx, tx, msg.UUID)
	if err != nil {
		return err
	}
	if fresh, err := result.RowsAffected(); err != nil || fresh == 0 {
		return err
	}
	key, _ := kafka.MessageKeyFromCtx(msg.Context())
	if err := h.effect.apply(ctx, tx, millrace.Event{ID: msg.UUID, Key: string(key), Payload: msg.Payload}); err != nil {
		return err
	}
	return tx.Commit()
}

func (h handInbox) insert(ctx context.Context, tx *sql.Tx, id string) (sql.Result, error) {
	if h.prepared == nil {
		return tx.ExecContext(ctx, insertHandled, h.name, id)
	}
	return tx.StmtContext(ctx, h.prepared).ExecContext(ctx, h.name, id)
}
