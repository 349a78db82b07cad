package scenarios

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// history is each account's entries, in order.
type history map[string][]string

func (h history) size() (n int) {
	for _, entries := range h {
		n += len(entries)
	}
	return n
}

func (h history) firstAppearances() history {
	firsts := history{}
	for account, entries := range h {
		for _, entry := range entries {
			if !slices.Contains(firsts[account], entry) {
				firsts[account] = append(firsts[account], entry)
			}
		}
	}
	return firsts
}

// committed is the producers' state. Its row locks put it in commit order, whatever Millrace does.
func (r *scene) committed() history { return r.read("accounts") }

// applied is the consumer's state.
func (r *scene) applied() history { return r.read("mirrors") }

func (r *scene) read(table string) history {
	rows, err := r.DB().Query(`SELECT name, entries FROM ` + table)
	require.NoError(r.T, err)
	defer rows.Close()
	h := history{}
	for rows.Next() {
		var account, entries string
		require.NoError(r.T, rows.Scan(&account, &entries))
		h[account] = strings.Fields(entries)
	}
	require.NoError(r.T, rows.Err())
	return h
}

func (r *scene) records() []kafkatest.Record { return kafkatest.Records(r.T, r.kafka.Addrs(), topic) }

// published is what Kafka holds, with any repeats.
func (r *scene) published() history {
	h := history{}
	for _, record := range r.records() {
		h[string(record.Key)] = append(h[string(record.Key)], string(record.Value))
	}
	return h
}

func (r *scene) countOutbox(condition string) int {
	return r.Count("millrace_outbox WHERE " + condition)
}

func (r *scene) pending() int { return r.countOutbox("sent_at IS NULL") }

func (r *scene) leased() int { return r.countOutbox("locked_until IS NOT NULL") }

func (r *scene) awaitDrained() {
	r.T.Helper()
	r.Await("the outbox was empty", func() bool { return r.pending() == 0 })
}

func (r *scene) awaitApplied(entry string, accounts ...string) {
	r.T.Helper()
	r.Await("the consumer applied "+entry, func() bool {
		applied := r.applied()
		return !slices.ContainsFunc(accounts, func(account string) bool { return !slices.Contains(applied[account], entry) })
	})
}

// requireAppliedOnceInOrder closes each account with a last entry. Once that is applied, the
// consumer has passed every repeat before it.
func (r *scene) requireAppliedOnceInOrder() {
	r.T.Helper()
	var accounts []string
	for account := range r.committed() {
		accounts = append(accounts, account)
	}
	require.NotEmpty(r.T, accounts)
	r.awaitDrained()
	r.commit("last", accounts...)
	r.awaitDrained()
	require.Equal(r.T, r.committed(), r.published().firstAppearances(), "first appearances in Kafka")
	r.awaitApplied("last", accounts...)
	require.Equal(r.T, r.committed(), r.applied(), "effects")
}

func (r *scene) requirePublishedOnceInOrder() {
	r.T.Helper()
	r.awaitDrained()
	require.Equal(r.T, r.committed(), r.published(), "records in Kafka")
}
