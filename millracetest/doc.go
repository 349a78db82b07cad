// Package millracetest runs a service's commands, handlers and jobs in a Go test.
//
// Events are handled in the background, so a test must know when that work is done. This package
// waits for it, and the test needs no sleep. Nothing is mocked and nothing needs installing: the
// real client runs on a SQLite file and a Kafka broker inside the test's process.
//
// # A first test
//
// [New] returns a [Service], which is a [millrace.Client] that ends with the test. Register your
// handlers and jobs on it. [Service.Deliver] sends it an event as another service would, and
// [Service.Settle] waits until nothing is left to do. Then check your tables, or what was published.
//
//	service := millracetest.New(t)
//	require.NoError(t, service.Handle("welcome", "loans", sendWelcome))
//
//	service.Deliver(millrace.Event{Topic: "loans", Key: "loan-1", Type: "LoanOpened"})
//	service.Settle()
//
//	service.RequirePublished("letters", millrace.Event{Key: "loan-1", Type: "Welcomed"})
//
// Settle fails the test if a handler or a job keeps failing. Where you expect that, use
// [Service.TrySettle].
//
// # Skipping ahead
//
// [Service.Advance] acts as if time had passed, so that delayed events, runs and schedules fall due.
//
//	service.Advance(15 * time.Minute)
//
// # Finding work that is unsafe to repeat
//
// In production, a crash can make Millrace call a handler or a job again. [Twice] does so every
// time. A handler that sends an email itself then sends two, and your assertions can catch it.
//
//	service := millracetest.New(t, millracetest.Twice())
//
// # Testing on PostgreSQL
//
// If your SQL needs PostgreSQL, give [Postgres] the URL of a server. Each test gets a schema of its
// own there. [With] passes options on to [millrace.Open], and [Configure] changes the settings.
//
//	service := millracetest.New(t, millracetest.Postgres(url))
package millracetest
