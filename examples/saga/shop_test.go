package saga

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/millracepgx"
	"github.com/millrace/millrace/millracetest"
)

const (
	price       = 2500
	retryParked = time.Minute
)

// A shop is both services, each with its own schema and broker. Events pass between them only when the test says so.
type shop struct {
	t                *testing.T
	orders, payments *millracetest.Service
	desk             *Orders
	answers          []int // the processor's, to the first charges
	processor        *processor
}

func plainlyAndTwice(t *testing.T, test func(*testing.T, *shop)) {
	t.Helper()
	for name, opts := range map[string][]millracetest.Option{"plainly": nil, "twice": {millracetest.Twice()}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := dbtest.Postgres(t)
			test(t, &shop{t: t, orders: newService(t, server, OrdersSchema, opts), payments: newService(t, server, PaymentsSchema, opts)})
		})
	}
}

func newService(t *testing.T, server, tables string, opts []millracetest.Option) *millracetest.Service {
	t.Helper()
	url := millracetest.Schema(t, server)
	pool, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	_, err = pool.Exec(t.Context(), tables)
	require.NoError(t, err)
	retries := millracetest.Configure(func(cfg *millrace.Config) { cfg.Inbox.RetryParked = retryParked })
	return millracetest.New(t, append(opts, retries, millracetest.Postgres(url), millracetest.With(millracepgx.WithPool(pool)))...)
}

func (s *shop) open(opts ...millrace.JobOption) {
	s.t.Helper()
	var gateway Gateway
	s.processor, gateway = startProcessor(s.t, s.answers...)
	quick := millrace.JobBackoff(millrace.Backoff{Min: time.Millisecond, Max: 10 * time.Millisecond})
	require.NoError(s.t, RegisterPayments(s.payments.Client, gateway, append(opts, quick)...))
	var err error
	s.desk, err = NewOrders(s.orders.Client)
	require.NoError(s.t, err)
}

func (s *shop) place(id string) {
	s.t.Helper()
	require.NoError(s.t, s.desk.Place(s.t.Context(), Order{ID: id, Cents: price}))
}

// tellPayments and tellOrders deliver a topic from its start each time. The inbox absorbs the repeats.
func (s *shop) tellPayments() { s.payments.Deliver(s.orders.Published("orders")...) }
func (s *shop) tellOrders()   { s.orders.Deliver(s.payments.Published("payments")...) }

// exchange lets the payment service act on the orders' events, and the order service on its answers.
func (s *shop) exchange() {
	s.t.Helper()
	s.tellPayments()
	s.payments.Advance(time.Second) // unlike Settle, it goes on past a charge that has failed
	s.tellOrders()
	s.orders.Settle()
}

func (s *shop) alterOrders(change string) {
	s.t.Helper()
	_, err := s.orders.DB().ExecContext(s.t.Context(), "ALTER TABLE orders "+change)
	require.NoError(s.t, err)
}

func (s *shop) await(condition func() bool) {
	s.t.Helper()
	require.Eventually(s.t, condition, time.Minute, 5*time.Millisecond)
}

// paymentState is empty until the payment service has heard of the order.
func (s *shop) paymentState(id string) string {
	return s.state(s.payments, "SELECT coalesce(max(state), '') FROM payments WHERE order_id = $1", id)
}

func (s *shop) state(service *millracetest.Service, query, id string) (state string) {
	if err := service.DB().QueryRowContext(s.t.Context(), query, id).Scan(&state); err != nil {
		return err.Error()
	}
	return state
}

func (s *shop) requireEnd(id, order, payment string) {
	s.t.Helper()
	require.Equal(s.t, order, s.state(s.orders, "SELECT state FROM orders WHERE id = $1", id))
	require.Equal(s.t, payment, s.paymentState(id))
}
