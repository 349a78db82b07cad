package doctor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/messaging/kafka"
)

const replicate = "use 3 replicas and min.insync.replicas=2: losing one broker can lose acknowledged events"

func (d Doctor) examineTopic(admin *kafka.Inspector, name string, u use) []Finding {
	partitions, err := admin.Partitions(name)
	switch {
	case errors.Is(err, messaging.ErrUnanswered):
		return []Finding{found("topic", "%v", err).fail(checkBrokers)}
	case errors.Is(err, kafka.ErrNoTopic):
		return []Finding{d.missingTopic(u)}
	case err != nil:
		return []Finding{found("topic", "%v", err).fail("check the topic's ACLs, and that its brokers are up")}
	}
	findings := []Finding{leaders(partitions)}
	s := newSettings(admin.TopicSettings(name))
	inSync, maxBytes, retention := s.number("min.insync.replicas"), s.number("max.message.bytes"), s.number("retention.ms")
	if s.err != nil {
		return append(findings, found("topic", "its settings were not checked: %v", s.err).warn(allowDescribe))
	}
	if u.sent {
		findings = append(findings, replication(partitions, int(inSync)), d.sizeLimit(maxBytes))
	} else if inSync < 2 {
		findings = append(findings, found("replication", "min.insync.replicas is %d", inSync).warn(replicate))
	}
	if strings.EqualFold(s.values[kafka.UncleanElection], "true") {
		findings = append(findings, found("election", "%s is true", kafka.UncleanElection).
			warn("set it to false: a replica that lacks acknowledged events can become the leader"))
	}
	if u.consumed {
		findings = append(findings, d.inboxRetention(retention, segmentMillis(s), s.values["cleanup.policy"], u))
	}
	if kafka.Compacts(s.values["cleanup.policy"]) {
		findings = append(findings, compaction(name, u.needEveryEvent)...)
	}
	return findings
}

func (d Doctor) missingTopic(u use) Finding {
	f := found("topic", "does not exist")
	switch {
	case d.Config.Kafka.CreateTopics.Partitions > 0:
		return f.warn("kafka.create_topics makes it on first use: run doctor again then")
	case u.needed:
		return f.fail("create it, or set kafka.create_topics; `millrace outbox skip` gives up on events with a mistaken topic")
	}
	return f.warn("create it if the service still uses it; no pending event was seen to need it")
}

func leaders(partitions []kafka.Partition) Finding {
	if i := slices.IndexFunc(partitions, func(p kafka.Partition) bool { return !p.HasLeader }); i >= 0 {
		return found("topic", "partition %d has no leader", partitions[i].ID).fail("bring its brokers back")
	}
	return found("topic", "exists, with %d partitions", len(partitions))
}

func replication(partitions []kafka.Partition, required int) Finding {
	replicas, inSync := math.MaxInt, math.MaxInt
	for _, p := range partitions {
		replicas, inSync = min(replicas, p.Replicas), min(inSync, p.InSync)
	}
	f := found("replication", "min.insync.replicas is %d, with %d of %d replicas in sync", required, inSync, replicas)
	switch {
	case replicas < required:
		return f.fail("add replicas, or lower min.insync.replicas: the topic cannot meet it")
	case inSync < required:
		return f.fail("bring the topic's brokers back: sends are refused until then")
	case required < 2:
		return f.warn(replicate)
	case inSync == required:
		return f.warn("keep one more replica in sync than min.insync.replicas: losing one broker stops sending")
	}
	return f
}

func (d Doctor) sizeLimit(topicLimit int64) Finding {
	ours := d.Config.Kafka.MaxMessageBytes
	f := found("size", "max.message.bytes is %d, and kafka.max_message_bytes %d", topicLimit, ours)
	if topicLimit < int64(ours) {
		return f.fail("raise the topic's limit to %d, or lower ours to %d: Publish accepts events that Kafka would refuse", ours, topicLimit)
	}
	return f
}

// segmentMillis assumes Kafka's default for a broker that does not tell.
func segmentMillis(s *settings) int64 {
	if ms, err := strconv.ParseInt(s.values["segment.ms"], 10, 64); err == nil && ms > 0 {
		return ms
	}
	return (7 * 24 * time.Hour).Milliseconds()
}

// inboxRetention counts the segment too: Kafka deletes one only when its newest record has expired.
func (d Doctor) inboxRetention(retentionMs, segmentMs int64, cleanupPolicy string, u use) Finding {
	const (
		risk      = "a group that reads old records again would apply them twice"
		foreverMs = 100 * 365 * 24 * int64(time.Hour/time.Millisecond) // keeps the sum from overflowing
	)
	ours := config.FormatDuration(d.Config.Inbox.Retention)
	if retentionMs < 0 || max(retentionMs, segmentMs) > foreverMs || !strings.Contains(cleanupPolicy, "delete") {
		return found("retention", "the topic may keep a record for ever, and inbox.retention is %s", ours).
			warn("bound the topic with cleanup.policy=delete, retention.ms and segment.ms, or never rewind its groups: " + risk)
	}
	lastRepeatMs := retentionMs + segmentMs
	parts := fmt.Sprintf("retention.ms %s + segment.ms %s", formatMillis(retentionMs), formatMillis(segmentMs))
	if replayMs := min(d.Config.Forwarder.Retention.Milliseconds(), foreverMs-lastRepeatMs); u.sent && replayMs > 0 {
		lastRepeatMs += replayMs
		parts += " + a replay within forwarder.retention " + formatMillis(replayMs)
	}
	f := found("retention", "an event can be read again for %s (%s), and inbox.retention is %s", formatMillis(lastRepeatMs), parts, ours)
	if d.Config.Inbox.Retention.Milliseconds() <= lastRepeatMs {
		return f.warn("raise inbox.retention above %s, or shorten one of the others: %s", formatMillis(lastRepeatMs), risk)
	}
	return f
}
