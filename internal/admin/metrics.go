package admin

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
)

// gauge is a figure that the database holds, and so is the same in every replica.
type gauge struct {
	desc *prometheus.Desc
	read func(Status) float64
}

type collector struct {
	monitor                       *Monitor
	up, overdue, warning, missing *prometheus.Desc
	gauges                        []gauge
	consumers                     []consumerGauge
}

// Collector returns all the client's metrics, each with the label "service".
func (m *Monitor) Collector() prometheus.Collector {
	of := func(name, help string, read func(Status) float64) gauge {
		return gauge{prometheus.NewDesc(name, help, nil, nil), read}
	}
	return prometheus.WrapCollectorWith(prometheus.Labels{"service": m.Config.Service}, collector{
		monitor: m,
		up:      prometheus.NewDesc("millrace_database_up", "1 if the database answered this scrape.", nil, nil),
		overdue: prometheus.NewDesc("millrace_schedule_overdue_seconds", "How long ago a schedule's next tick was due.", []string{"schedule"}, nil),
		warning: prometheus.NewDesc("millrace_warning", "1 for each warning that `millrace status` shows.",
			[]string{"kind", "consumer", "topic", "other_service", "loop"}, nil),
		missing: prometheus.NewDesc("millrace_inbox_missing", "Events from another service that a subscription's waiting events lack.",
			[]string{"consumer", "topic", "other_service"}, nil),
		consumers: consumerGauges(),
		gauges: []gauge{
			of("millrace_outbox_pending", "Events that are not yet sent.", func(s Status) float64 { return float64(s.Outbox.Pending) }),
			of("millrace_outbox_blocked", "Aggregates whose first pending event has failed.", func(s Status) float64 { return float64(s.Outbox.Blocked) }),
			of("millrace_outbox_oldest_age_seconds", "Age of the oldest pending or overdue event.", func(s Status) float64 { return s.Outbox.OldestAgeSeconds }),
			of("millrace_outbox_alarm", "1 while that age is over forwarder.alarm_age.", func(s Status) float64 { return flag(s.Outbox.Alarm) }),
			of("millrace_delayed_waiting", "Delayed events, due or not.", func(s Status) float64 { return float64(s.Delayed.Waiting) }),
			of("millrace_delayed_overdue_seconds", "How long ago the first delayed event was due.", func(s Status) float64 { return s.Delayed.OverdueSeconds }),
			of("millrace_inbox_parked", "Parked events, with those that are queued, waiting or late.", func(s Status) float64 { return float64(s.Inbox.Parked) }),
			of("millrace_inbox_blocked", "Aggregates whose first event has failed.", func(s Status) float64 { return float64(s.Inbox.Blocked) }),
			of("millrace_inbox_waiting", "Events that wait for missing ones.", func(s Status) float64 { return float64(s.Inbox.Waiting) }),
			of("millrace_inbox_late", "Events that were set aside because later ones went first.", func(s Status) float64 { return float64(s.Inbox.Late) }),
			of("millrace_inbox_alarm", "1 while an event is parked.", func(s Status) float64 { return flag(s.Inbox.Alarm) }),
			of("millrace_runs_waiting", "Runs that no worker holds, due or not.", func(s Status) float64 { return float64(s.Runs.Waiting) }),
			of("millrace_runs_running", "Runs that a worker holds.", func(s Status) float64 { return float64(s.Runs.Running) }),
			of("millrace_runs_deferred", "Unfinished runs that RetryAfter has put off.", func(s Status) float64 { return float64(s.Runs.Deferred) }),
			of("millrace_runs_failed", "Retained runs that have failed for good.", func(s Status) float64 { return float64(s.Runs.Failed) }),
			of("millrace_runs_overdue_seconds", "How long ago the first waiting run was due.", func(s Status) float64 { return s.Runs.OverdueSeconds }),
		},
	})
}

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

func (c collector) Describe(descs chan<- *prometheus.Desc) {
	for _, counted := range c.monitor.telemetry.Metrics.Collectors() {
		counted.Describe(descs)
	}
	descs <- c.up
	descs <- c.overdue
	descs <- c.warning
	descs <- c.missing
	for _, g := range c.gauges {
		descs <- g.desc
	}
	for _, g := range c.consumers {
		descs <- g.desc
	}
}

// Collect leaves the gauges out while the database is down, since zeros would clear alerts.
func (c collector) Collect(metrics chan<- prometheus.Metric) {
	for _, counted := range c.monitor.telemetry.Metrics.Collectors() {
		counted.Collect(metrics)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
	defer cancel()
	status, err := c.monitor.Status(ctx)
	metrics <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, flag(err == nil))
	if err != nil {
		return
	}
	for _, g := range c.gauges {
		metrics <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, g.read(status))
	}
	for _, consumer := range status.Consumers {
		for _, g := range c.consumers {
			if value, known := g.read(consumer); known {
				metrics <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, value, consumer.Consumer, consumer.Topic)
			}
		}
	}
	for _, w := range status.Warnings {
		metrics <- prometheus.MustNewConstMetric(c.warning, prometheus.GaugeValue, 1, string(w.Kind), w.Consumer, w.Topic, w.OtherService, w.Loop)
	}
	for _, g := range status.Inbox.Gaps {
		metrics <- prometheus.MustNewConstMetric(c.missing, prometheus.GaugeValue, float64(g.Missing), g.Consumer, g.Topic, g.Producer)
	}
	for _, s := range status.Schedules {
		metrics <- prometheus.MustNewConstMetric(c.overdue, prometheus.GaugeValue, s.OverdueSeconds, s.Name)
	}
}
