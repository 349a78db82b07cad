package databases

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// requireAtomic opens one loan twice, and expects the second event to go with its refused row.
func (r *rig) requireAtomic(open func(Loan) error) {
	require.NoError(r.t, open(Loan{ID: "loan-1", Cents: 100}))
	require.ErrorContains(r.t, open(Loan{ID: "loan-1", Cents: 200}), "duplicate key")
	r.start()
	r.await("0", "SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL")
	r.await("100", "SELECT sum(cents) FROM loans")
	records := kafkatest.Records(r.t, r.kafka.Addrs(), "loans")
	require.Len(r.t, records, 1)
	require.Equal(r.t, "loan-1", string(records[0].Key))
	require.JSONEq(r.t, `{"id": "loan-1", "cents": 100}`, string(records[0].Value))
	require.Subset(r.t, records[0].Headers, map[string]string{"ce_type": "LoanOpened", "content-type": "application/json"})
}

func (r *rig) gorm() *gorm.DB {
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: r.DB()}), &gorm.Config{Logger: logger.Discard})
	require.NoError(r.t, err)
	return db
}

func TestADatabaseSQLTransactionPublishes(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		r.requireAtomic(func(loan Loan) error { return OpenWithSQL(t.Context(), r.DB(), r.Client, loan) })
	})
}

func TestANativePgxTransactionPublishes(t *testing.T) {
	r := newRig(t, "pgx")
	pool, err := pgxpool.New(t.Context(), r.url)
	require.NoError(t, err)
	defer pool.Close()
	r.requireAtomic(func(loan Loan) error { return OpenWithPgx(t.Context(), pool, r.Client, loan) })
}

func TestAGORMTransactionPublishes(t *testing.T) {
	r := newRig(t, "pgx")
	r.requireAtomic(func(loan Loan) error { return OpenInGORMTransaction(t.Context(), r.gorm(), r.Client, loan) })
}

func TestGORMWritesInACommand(t *testing.T) {
	r := newRig(t, "pgx")
	require.ErrorContains(t, OpenWithGORM(t.Context(), r.gorm(), r.Client, Loan{ID: strings.Repeat("k", 1025), Cents: 7}), "Key")
	r.requireAtomic(func(loan Loan) error { return OpenWithGORM(t.Context(), r.gorm(), r.Client, loan) })
}

func TestGORMWritesInAHandlerCommitOnce(t *testing.T) {
	type Entry struct {
		ID   int64
		Note string
	}
	r := newRig(t, "pgx")
	db := r.gorm()
	var calls atomic.Int64
	require.NoError(t, r.Handle("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if err := Within(ctx, db, tx).Create(&Entry{Note: e.Key}).Error; err != nil || calls.Add(1) > 1 {
			return err
		}
		return errors.New("the first call fails after its write")
	}))
	require.NoError(t, OpenWithGORM(t.Context(), db, r.Client, Loan{ID: "loan-1"}))
	r.start()
	r.await("1", "SELECT count(*) FROM millrace_inbox")
	r.await("loan-1", entries)
	require.NoError(t, db.Create(&Entry{Note: "later"}).Error, "the session must not leave its transaction in db")
}
