// Package readme_test runs the code that the README shows.
package readme_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestALoanIsBookedAndItsMailSent(t *testing.T) {
	const id = "loan-1"
	kafka := kafkatest.Fake(t, broker.Options{})
	require.NoError(t, kafka.CreateTopic("loans", 1, nil))
	require.NoError(t, kafka.CreateTopic("payments", 1, nil))
	t.Chdir(t.TempDir())
	settings := fmt.Appendf(nil, "service: lending\ndatabase: {url: 'sqlite:lending.db'}\nkafka: {brokers: [%q]}", kafka.Addrs()[0])
	require.NoError(t, os.WriteFile("service.yaml", settings, 0o600))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	mailed := make(chan string, 1)
	sendMail := func(_ context.Context, loan string) error {
		mailed <- loan
		return nil
	}

	cfg, err := millrace.LoadConfig("service.yaml") // service, database.url and kafka.brokers
	require.NoError(t, err)
	client, err := millrace.Open(ctx, cfg)
	require.NoError(t, err)
	err = client.Migrate(ctx)
	require.NoError(t, err)
	defer client.Close()
	_, err = client.DB().Exec("CREATE TABLE loans (id text); CREATE TABLE payments (loan text); CREATE TABLE ledger (loan text); CREATE TABLE audit (loan text)")
	require.NoError(t, err)

	err = client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO loans (id) VALUES ($1)", id); err != nil {
			return err
		}
		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: id, Type: "LoanOpened"})
	})
	require.NoError(t, err)

	err = client.Handle("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO ledger (loan) VALUES ($1)", e.Key)
		return err
	})
	require.NoError(t, err)

	notify := millrace.FireAndForget(client, "notify", sendMail)
	err = client.Handle("mailer", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		_, err := notify.Enqueue(ctx, tx, e.Key)
		return err
	})
	require.NoError(t, err)

	payload := []byte(`{"cents": 500}`)
	publisher := client.Publisher(func(_ string, msg *message.Message) (string, error) { return msg.Metadata.Get("loan"), nil })

	tx, err := client.DB().BeginTx(ctx, nil) // your own transaction
	require.NoError(t, err)
	_, err = tx.ExecContext(ctx, "INSERT INTO payments (loan) VALUES ($1)", id)
	require.NoError(t, err)
	msg := message.NewMessage(watermill.NewUUID(), payload)
	msg.Metadata.Set("loan", id)
	msg.SetContext(millrace.ContextWithTx(ctx, client.Bind(tx)))
	err = publisher.Publish("payments", msg)
	require.NoError(t, err)
	err = tx.Commit()
	require.NoError(t, err)
	client.Wake() // spares the message the wait for the forwarder's next poll

	router, err := message.NewRouter(message.RouterConfig{}, nil)
	require.NoError(t, err)
	router.AddPlugin(client.InboxPlugin())
	subscriber, err := client.Subscriber("audit")
	require.NoError(t, err)
	router.AddConsumerHandler("audit", "payments", subscriber, func(msg *message.Message) error {
		tx, _ := millrace.TxFrom(msg.Context())
		_, err := tx.ExecContext(msg.Context(), "INSERT INTO audit (loan) VALUES ($1)", msg.Metadata.Get("loan"))
		return err
	})
	routed := make(chan error, 1)
	go func() { routed <- router.Run(ctx) }()

	go func() {
		defer stop()
		assert.Eventually(t, func() bool {
			var booked string
			return client.DB().QueryRow("SELECT loan FROM ledger JOIN payments USING (loan) JOIN audit USING (loan)").Scan(&booked) == nil && booked == id && len(mailed) == 1
		}, time.Minute, 10*time.Millisecond)
	}()
	err = client.Run(ctx)
	require.NoError(t, err)
	require.NoError(t, <-routed)
	require.Len(t, mailed, 1)
	require.Equal(t, id, <-mailed)
}

func TestTheReadmeShowsThisCode(t *testing.T) {
	page, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	source, err := os.ReadFile("readme_test.go")
	require.NoError(t, err)
	tested := regexp.MustCompile(`(?m)^\t(require\.NoError\(t, err\)\n)?`).ReplaceAllString(string(source), "")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		require.Contains(t, tested, block[1])
	}
}
