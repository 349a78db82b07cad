// Package millrace lets a service change its database and tell other services about it through
// Kafka, without losing an event or applying one twice.
//
// A service that saves a loan and then publishes "loan opened" can crash in between, and nobody
// hears of the loan. If it publishes first, the save can fail, and others hear of a loan that does
// not exist. Millrace stores the event in the same transaction as the loan, and sends it afterwards.
// It works on PostgreSQL and on SQLite.
//
// # Opening a client
//
// A [Client] is one service's connection to Millrace. [LoadConfig] reads its settings, [Open]
// connects, and [Client.Migrate] creates Millrace's tables beside your own. The snippets here leave
// out most error checks, and the examples are complete.
//
//	cfg, err := millrace.LoadConfig("service.yaml")
//	client, err := millrace.Open(ctx, cfg)
//	defer client.Close()
//	err = client.Migrate(ctx)
//
// # Publishing events
//
// An [Event] says that something happened. A command is a function that [Client.Command] runs in one
// transaction. Its [Tx] runs your SQL, and [Tx.Publish] adds an event to the outbox, a table of
// events that wait to be sent. The row and the event commit together, or not at all.
//
//	err = client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
//		if _, err := tx.ExecContext(ctx, `INSERT INTO loans (id) VALUES ($1)`, id); err != nil {
//			return err
//		}
//		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: id, Type: "LoanOpened"})
//	})
//
// The forwarder is a background loop that sends the outbox to Kafka. While Kafka is down, commands
// still commit and their events wait.
//
// The events with one key in one topic, such as those of one loan, are an aggregate. They take
// effect in the order in which they committed. Different aggregates have no order between them.
//
// # Handling events
//
// A handler is a function that gets each event of a topic, with a transaction of its own.
// [Client.Handle] registers it under a consumer name. Processes that use the same name share the
// topic's events.
//
//	err = client.Handle("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
//		_, err := tx.ExecContext(ctx, `INSERT INTO accounts (loan) VALUES ($1)`, e.Key)
//		return err
//	})
//
// After a crash, an event can arrive twice. So Millrace records it in the inbox, a table of handled
// events, in the handler's transaction. It drops a repeat for as long as it keeps that record, which
// is 30 days by default. What a handler writes through tx therefore commits once, although the
// function itself may be called more often.
//
// A handler that fails is tried again. After five attempts, or a [Permanent] error, the event is
// parked: Millrace sets it aside, raises an alarm, and tries it again from time to time. Later events
// of its aggregate wait behind it, and all others go on.
//
// [JSON] gives payloads a Go type. [HandlerConcurrency] and [Client.HandleBatch] handle more events
// at once, and keep each aggregate's order.
//
// # Calling other systems
//
// A rollback cannot take back an email or a card payment, so such calls belong in a job. A job is a
// named function that works in the background, outside any transaction. A run is one stored request
// to call it. Like an event, a run exists only if its transaction commits.
//
//	charge := millrace.FireAndForget(client, "charge", func(ctx context.Context, cents int) error {
//		run, _ := millrace.RunFrom(ctx)
//		return bank.Charge(ctx, run.ID, cents)
//	})
//
//	// In a command or a handler:
//	runID, err := charge.Enqueue(ctx, tx, 500)
//
// A run is tried until it succeeds or has used up its attempts, and a crash can repeat it. Its ID
// never changes, so the other system can use it to recognize a repeat. [Job.OnFailure] lets you undo
// your side of a run that has failed for good. [Durable] is for long work that saves its progress,
// and [Client.Schedule] makes runs on a timetable.
//
// # Setting deadlines
//
// A delayed event enters the outbox at a time that you choose. [Tx.PublishAt] stores one, and
// [Tx.CancelPublish] calls it off if it is still waiting.
//
//	expired := millrace.Event{Topic: "loans", Key: id, Type: "OfferExpired"}
//	eventID, err := tx.PublishAt(ctx, time.Now().Add(48*time.Hour), expired)
//
// # Starting the background work
//
// Register handlers, jobs and schedules first, and then call [Client.Run]. It forwards, handles
// and works until its context ends. On PostgreSQL, any number of processes can share that work.
//
//	err = client.Run(ctx)
//
// # Going further
//
//   - [Client.NewIdempotent] gives a repeated HTTP request its first answer.
//   - [Client.Bind] publishes in a transaction of your own.
//   - [Client.Publisher], [Client.Subscriber] and [Client.InboxPlugin] serve a Watermill router that you already have.
//   - [Client.AdminHandler] serves health checks, metrics and a console for operators.
//   - [github.com/millrace/millrace/millracepgx] runs Millrace on native pgx.
//   - [github.com/millrace/millrace/millracetest] tests a service with no servers to install.
//
// The repository's docs/guarantees.md states each guarantee with its limits.
package millrace
