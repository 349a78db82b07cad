// Package millrace commits a service's state and its events in one transaction, forwards
// the events to Kafka, and makes each take effect once, in order within its aggregate.
//
// [Open] a [Client], write with [Client.Command] and [Tx.Publish], consume with
// [Client.Handle], and call [Client.Run] for the work that happens in the background.
package millrace
