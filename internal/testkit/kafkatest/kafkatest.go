// Package kafkatest gives tests a broker, embedded or Apache's own, and reads what it holds.
package kafkatest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/broker"
)

const (
	brokersVariable = "MILLRACE_TEST_KAFKA"
	startTimeout    = 8 * time.Minute // The first start downloads Kafka.
	requestTimeout  = time.Minute
)

// ownCluster is package-level so that no test package needs a TestMain. It ends with the process.
var ownCluster = sync.OnceValues(func() (*Cluster, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	return StartCluster(ctx, ClusterOptions{})
})

// Fake starts an embedded broker that is closed after the test.
func Fake(t testing.TB, opts broker.Options) *broker.Broker {
	t.Helper()
	b, err := broker.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// Apache returns the brokers of a real Apache Kafka, which creates no topic unasked.
// Other tests use it too, so take topics from Topic and give consumer groups names of their own.
func Apache(t testing.TB) []string {
	t.Helper()
	if brokers := os.Getenv(brokersVariable); brokers != "" {
		return strings.Split(brokers, ",")
	}
	cluster, err := ownCluster()
	if err != nil {
		t.Fatal(err)
	}
	return cluster.Addrs()
}

// Topic creates a topic that no other test has, and returns its name.
func Topic(t testing.TB, brokers []string, partitions int32) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), requestTimeout)
	defer cancel()
	name := "test-" + strings.ToLower(rand.Text())
	if err := CreateTopic(ctx, brokers, name, partitions, nil); err != nil {
		t.Fatal(err)
	}
	return name
}

// Records is ReadRecords for a test.
func Records(t testing.TB, brokers []string, topic string) []Record {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	records, err := ReadRecords(ctx, brokers, topic)
	if err != nil {
		t.Fatal(err)
	}
	return records
}
