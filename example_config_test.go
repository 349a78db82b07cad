package millrace_test

import (
	"fmt"
	"os"

	"github.com/millrace/millrace"
)

func ExampleLoadConfigWithEnv() {
	// A container's manifest would set these.
	for name, value := range map[string]string{
		"MILLRACE_SERVICE":       "lending",
		"MILLRACE_DATABASE_URL":  "postgres://app@db/app",
		"MILLRACE_KAFKA_BROKERS": "kafka-1:9092, kafka-2:9092",
	} {
		exitOn(os.Setenv(name, value))
		defer func() { exitOn(os.Unsetenv(name)) }()
	}

	cfg, err := millrace.LoadConfigWithEnv("") // or the path of a file for them to override
	exitOn(err)
	fmt.Println(cfg.Service, cfg.Kafka.Brokers, cfg.Forwarder.Lease)
	// Output: lending [kafka-1:9092 kafka-2:9092] 15s
}

// Settings that are built in Go start from the defaults.
func ExampleDefaultConfig() {
	cfg := millrace.DefaultConfig()
	cfg.Service = "lending"
	cfg.Database.URL = "postgres://app@db/app"
	cfg.Kafka.Brokers = []string{"kafka-1:9092"}
	cfg.Kafka.CreateTopics = millrace.TopicLayout{Partitions: 12, Replicas: 3}

	fmt.Println(cfg.Inbox.Attempts, "attempts, with waits from", cfg.Inbox.Backoff.Min, "to", cfg.Inbox.Backoff.Max)
	// Output: 5 attempts, with waits from 50ms to 5s
}
