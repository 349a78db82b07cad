package main

import (
	"context"
	"fmt"
	"net/url"
	"path"

	"github.com/lib/pq"
)

// A template is a loaded database, and the topic that its rows name.
type template struct{ url, topic string }

// copyDatabase gives the trial a copy of what fill loaded, the first time that key was asked for.
// The topic's name is used again, which suits only kfake: Apache Kafka deletes topics late.
func (t *trial) copyDatabase(ctx context.Context, key string, fill func() error) (err error) {
	original, loaded := t.postgres.templates[key]
	if !loaded {
		if t.url, err = t.postgres.server.NewDatabase(ctx); err != nil {
			return err
		}
		if err := fill(); err != nil {
			return err
		}
		// A copy has no record of recent writes, so autovacuum leaves it as it is between rounds.
		original.topic = t.topic
		if original.url, err = t.postgres.copy(ctx, t.url, fmt.Sprint("template_", len(t.postgres.templates))); err != nil {
			return err
		}
		t.postgres.templates[key] = original
		if err := t.postgres.drop(ctx, t.url); err != nil {
			return err
		}
	}
	t.topic = original.topic
	if t.url, err = t.postgres.copy(ctx, original.url, "trial"); err != nil {
		return err
	}
	t.dropOnClose(ctx, t.url)
	return nil
}

func (p *postgres) copy(ctx context.Context, fromURL, name string) (string, error) {
	address, err := url.Parse(fromURL)
	if err != nil {
		return "", err
	}
	statement := "CREATE DATABASE " + pq.QuoteIdentifier(name) + " TEMPLATE " + pq.QuoteIdentifier(path.Base(address.Path))
	_, err = p.admin.ExecContext(ctx, statement+" STRATEGY file_copy") // PostgreSQL 15 or later
	address.Path = "/" + name
	return address.String(), err
}
