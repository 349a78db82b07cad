// Package millracepgx runs Millrace on native pgx.
//
// Package millrace speaks database/sql. Use this package if your service has a [pgxpool.Pool], or
// queries that sqlc generated for pgx. The guarantees stay the same.
//
// # Sharing a pool
//
// [WithPool] lets one pool serve both the service and Millrace. You close it, after the client.
//
//	pool, err := pgxpool.New(ctx, url)
//	client, err := millrace.Open(ctx, cfg, millracepgx.WithPool(pool))
//
// # Using pgx in Millrace's transaction
//
// Millrace begins and commits the transaction of a command or a handler. [Native] returns that
// transaction with pgx's methods, so what you write through it commits with your events.
//
//	err = client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
//		if _, err := millracepgx.Native(tx).Exec(ctx, `INSERT INTO loans VALUES ($1)`, id); err != nil {
//			return err
//		}
//		return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: id, Type: "LoanOpened"})
//	})
//
// # Publishing in your own transaction
//
// [Bind] goes the other way. You begin and commit a [pgx.Tx], and publish events or enqueue runs in
// it. Millrace cannot see that commit, so call [millrace.Client.Wake] to save the wait for its next poll.
//
//	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
//		return millracepgx.Bind(client, tx).Publish(ctx, event)
//	})
//	client.Wake()
package millracepgx
