package main

import (
	"fmt"
	"strings"
	"time"
)

const (
	topic      = "postings"
	group      = "ledger:" + topic
	partitions = 12
	accounts   = 200 // named a000 and up by the writers

	lease          = 3 * time.Second
	longestBackoff = time.Second
	sessionTimeout = 3 * time.Second
	handlerTimeout = 2 * time.Second

	// leaseBound is how soon writing, forwarding and runs must resume.
	leaseBound = lease + longestBackoff
	// Consumers hold no lease. Kafka waits out a dead member's session and then a rebalance, to which
	// Millrace gives 5s, and a consumer waits up to 2s before it reconnects.
	consumerBound = sessionTimeout + 5*time.Second + 2*time.Second
	// primaryBound is how soon a process must find the primary, once its address no longer leads to a standby.
	primaryBound = 15 * time.Second

	// patience is how long anything may stand still before the run fails. It allows for a loaded machine.
	patience = 2 * time.Minute
	// strikeTimeout is how long one fault may take to cause and mend.
	strikeTimeout = 5 * time.Minute
)

// A stream is a topic and the group that consumes it.
type stream struct {
	topic, group string
	partitions   int32
	line         string // what the history calls its records
}

// postings is what the writers publish.
func postings() stream { return stream{topic, group, partitions, "record"} }

// receipts is what the handler of postings publishes.
func receipts() stream { return stream{"receipts", "audit:receipts", 3, "follow-on-record"} }

func roleConfig(p profile, databaseURL string, brokers []string) []byte {
	retryParked := longestBackoff
	if p.attended {
		retryParked = 0
	}
	return fmt.Appendf(nil, `service: chaos
shutdown_grace: 1s
database: {url: %q, max_connections: 8}
kafka: {brokers: [%s], session_timeout: %s}
forwarder: {lease: %[4]s, backoff: {min: 50ms, max: %[5]s}}
inbox: {timeout: %[6]s, retry_parked: %[7]s, backoff: {min: 10ms, max: %[5]s}}
runs: {lease: %[4]s, poll: 250ms}
`, databaseURL, `"`+strings.Join(brokers, `", "`)+`"`, sessionTimeout, lease, longestBackoff, handlerTimeout, retryParked)
}
