// Package saga is an order service and a payment service on native pgx. An order is paid within
// its time limit, or else it ends and any money taken goes back. docs/sagas.md tells the story.
package saga

import "github.com/millrace/millrace"

// Order is the payload of every event. Its id is their key, so each topic keeps an order's events in sequence.
type Order struct {
	ID    string `json:"id"`
	Cents int64  `json:"cents"`
}

var (
	orderPlaced   = millrace.JSON[Order]{Topic: "orders", Type: "OrderPlaced"}
	orderExpired  = millrace.JSON[Order]{Topic: "orders", Type: "OrderExpired"}
	paymentTaken  = millrace.JSON[Order]{Topic: "payments", Type: "PaymentTaken"}
	paymentFailed = millrace.JSON[Order]{Topic: "payments", Type: "PaymentFailed"}
)
