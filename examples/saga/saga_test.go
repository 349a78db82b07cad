package saga

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestAPaidOrderIsChargedOnceAndItsDeadlineNeverFires(t *testing.T) {
	plainlyAndTwice(t, func(t *testing.T, s *shop) {
		s.open()
		s.place("order-1")
		s.exchange()
		s.requireEnd("order-1", "paid", "charged")
		s.payments.RequirePublished("payments", millrace.Event{Type: "PaymentTaken"})

		s.orders.Advance(timeToPay)
		s.exchange()
		s.orders.RequirePublished(deadlineTopic)
		require.Equal(t, money{taken: price}, s.processor.money())
	})
}

func TestADeclinedOrderFailsAtOnce(t *testing.T) {
	plainlyAndTwice(t, func(t *testing.T, s *shop) {
		s.answers = []int{http.StatusPaymentRequired}
		s.open()
		s.place("order-1")
		s.exchange()
		s.requireEnd("order-1", "failed", "undone")
		s.payments.RequirePublished("payments", millrace.Event{Type: "PaymentFailed"})
		require.Equal(t, 1, s.processor.chargeCalls())

		s.orders.Advance(timeToPay)
		s.exchange()
		s.orders.RequirePublished(deadlineTopic)
		require.Zero(t, s.processor.money())
	})
}

func TestARateLimitedOrderIsPaidAfterMoreRefusalsThanItHasAttempts(t *testing.T) {
	plainlyAndTwice(t, func(t *testing.T, s *shop) {
		s.answers = slices.Repeat([]int{http.StatusTooManyRequests}, chargeAttempts+1)
		s.open()
		s.place("order-1")
		for refusals := range len(s.answers) {
			s.exchange()
			require.Equal(t, refusals+1, s.processor.chargeCalls(), "the run must wait as long as it was asked to")
			s.payments.Advance(time.Minute)
		}
		s.exchange()
		s.requireEnd("order-1", "paid", "charged")
		require.Equal(t, money{taken: price}, s.processor.money())
	})
}

func TestAHungChargeFailsItsOrderAndIsRefunded(t *testing.T) {
	plainlyAndTwice(t, func(t *testing.T, s *shop) {
		s.answers = slices.Repeat([]int{hang}, chargeAttempts)
		s.open(millrace.JobTimeout(300 * time.Millisecond))
		s.place("order-1")
		s.exchange()
		s.requireEnd("order-1", "failed", "undone")
		require.Equal(t, money{taken: price, returned: price}, s.processor.money())
	})
}

func TestAnExpiredOrderIsRefundedIfItsChargeHadStartedAndNeverChargedOtherwise(t *testing.T) {
	plainlyAndTwice(t, func(t *testing.T, s *shop) {
		s.answers = []int{hang}
		s.open(millrace.JobConcurrency(1), millrace.JobTimeout(time.Hour))
		s.exchange() // starts the services, since nothing settles while a charge hangs
		s.place("started")
		s.tellPayments()
		s.await(func() bool { return s.processor.chargeCalls() == 1 })
		s.place("waiting") // for the one worker
		s.tellPayments()

		s.orders.Advance(timeToPay - time.Minute)
		s.orders.Settle()
		s.orders.RequirePublished(deadlineTopic)
		s.orders.Advance(time.Minute)
		s.orders.Settle()
		// The waiting charge goes first, or it would start when the other one stops.
		s.payments.Deliver(slices.DeleteFunc(s.orders.Published("orders"), func(e millrace.Event) bool { return e.Key != "waiting" })...)
		s.await(func() bool { return s.paymentState("waiting") == "cancelled" })
		s.exchange()

		s.requireEnd("started", "expired", "undone")
		s.requireEnd("waiting", "expired", "cancelled")
		require.Equal(t, 1, s.processor.chargeCalls())
		require.Equal(t, money{taken: price, returned: price}, s.processor.money())
	})
}

func TestAPaymentJustAfterTheDeadlineIsRefunded(t *testing.T) {
	plainlyAndTwice(t, func(t *testing.T, s *shop) {
		s.open()
		s.place("order-1")
		s.tellPayments()
		s.payments.Settle()
		s.payments.RequirePublished("payments", millrace.Event{Type: "PaymentTaken"})

		s.orders.Advance(timeToPay)
		s.orders.Settle()
		s.tellOrders()
		s.exchange()
		s.requireEnd("order-1", "expired", "undone")
		require.Equal(t, money{taken: price, returned: price}, s.processor.money())
	})
}

func TestAPaymentJustAheadOfADeadlineThatHasFiredStands(t *testing.T) {
	plainlyAndTwice(t, func(t *testing.T, s *shop) {
		s.open()
		s.place("order-1")
		s.tellPayments()
		s.payments.Settle()

		// The deadline fires, so CancelPublish comes too late, but a constraint holds its handler back.
		s.alterOrders("ADD CONSTRAINT held CHECK (state <> 'expired')")
		s.orders.Advance(timeToPay)
		s.orders.RequirePublished(deadlineTopic, millrace.Event{Key: "order-1"})
		s.tellOrders()
		s.orders.Advance(0)
		s.alterOrders("DROP CONSTRAINT held")
		s.orders.Advance(retryParked)
		s.exchange()
		s.requireEnd("order-1", "paid", "charged")
		s.orders.RequirePublished("orders", millrace.Event{Type: "OrderPlaced"})
		require.Equal(t, money{taken: price}, s.processor.money())
	})
}
