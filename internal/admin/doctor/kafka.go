package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging/kafka"
)

const (
	checkBrokers  = "check kafka.brokers, kafka.tls and kafka.sasl against the brokers' listeners, and the network between"
	allowDescribe = "grant DescribeConfigs, or check this with kafka-configs.sh --describe --all"
)

func (d Doctor) examineKafka(ctx context.Context, topics map[string]use) []Finding {
	if len(d.Config.Kafka.Brokers) == 0 {
		return []Finding{found("kafka", "not checked: kafka.brokers is empty").warn("set kafka.brokers, unless this service only publishes")}
	}
	cluster := kafka.NewCluster(d.Config.Service, d.Config.Kafka)
	admin, err := cluster.Inspect(ctx, timeout)
	if err != nil {
		return []Finding{found("kafka", "%v", err).fail(checkBrokers)}
	}
	defer admin.Close()
	findings := []Finding{found("kafka", "connected"), d.sessionTimeout(admin)}
	if len(topics) == 0 {
		return append(findings, found("topics", "none checked: the outbox and the inbox name none").warn("name them with --topic"))
	}
	for _, name := range slices.Sorted(maps.Keys(topics)) {
		for _, f := range d.examineTopic(admin, name, topics[name]) {
			f.Topic = name
			findings = append(findings, f)
		}
	}
	return findings
}

func (d Doctor) sessionTimeout(admin *kafka.Inspector) Finding {
	const check = "session_timeout"
	broker := newSettings(admin.BrokerSettings())
	least, most := broker.number("group.min.session.timeout.ms"), broker.number("group.max.session.timeout.ms")
	if broker.err != nil {
		return found(check, "not checked: %v", broker.err).warn(allowDescribe)
	}
	ours := d.Config.Kafka.SessionTimeout
	f := found(check, "kafka.session_timeout is %s, and the broker allows %s to %s", config.FormatDuration(ours), formatMillis(least), formatMillis(most))
	if ours.Milliseconds() < least || ours.Milliseconds() > most {
		return f.fail("set kafka.session_timeout within that range: no consumer can join its group")
	}
	return f
}

// settings are a topic's or a broker's. err is the first failure to read one.
type settings struct {
	values map[string]string
	err    error
}

func newSettings(values map[string]string, err error) *settings {
	return &settings{values: values, err: err}
}

func (s *settings) number(name string) int64 {
	n, err := strconv.ParseInt(s.values[name], 10, 64)
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("the broker gives no number for %s", name)
	}
	return n
}

func formatMillis(ms int64) string {
	return config.FormatDuration(time.Duration(ms) * time.Millisecond)
}
