package millrace_test

import (
	"context"
	"fmt"

	"github.com/millrace/millrace"
)

func ExampleWithKafkaToken() {
	ctx := context.Background()
	service := openExampleService(ctx, millrace.WithKafkaToken(func(context.Context) (string, error) {
		return "a-token-from-your-cloud", nil // examples/msk signs one for Amazon MSK
	}))
	defer service.remove()

	// Publishing needs no token. Run asks for one when it connects.
	service.publish(ctx, millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
	fmt.Print("waiting: ")
	service.printOutbox(ctx)
	// Output: waiting: LoanOpened loan-1
}
