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

	lease          = 3 * time.Second
	longestBackoff = time.Second
	sessionTimeout = 3 * time.Second
	handlerTimeout = 2 * time.Second

	// leaseBound is how soon writing, forwarding and runs must resume.
	leaseBound = lease + longestBackoff
	// Consumers hold no lease. Kafka waits out a dead member's session and then a rebalance, to which
	// Millrace gives 5s, and a consumer waits up to 2s before it reconnects.
	consumerBound = sessionTimeout + 5*time.Second + 2*time.Second

	// patience is how long anything may stand still before the run fails. It allows for a loaded machine.
	patience = 2 * time.Minute
	// strikeTimeout is how long one fault may take to cause and mend.
	strikeTimeout = 5 * time.Minute
)

func roleConfig(databaseURL string, brokers []string) []byte {
	return fmt.Appendf(nil, `service: chaos
database: {url: %q, max_connections: 8}
kafka: {brokers: [%s], session_timeout: %s}
forwarder: {lease: %[4]s, backoff: {min: 50ms, max: %[5]s}}
inbox: {timeout: %[6]s, retry_parked: %[5]s, backoff: {min: 10ms, max: %[5]s}}
runs: {lease: %[4]s, poll: 250ms}
`, databaseURL, `"`+strings.Join(brokers, `", "`)+`"`, sessionTimeout, lease, longestBackoff, handlerTimeout)
}
