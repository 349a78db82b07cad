package telemetry

import "github.com/prometheus/client_golang/prometheus"

// Metrics counts what this process does. No label holds a key or an id.
type Metrics struct {
	Sent           *prometheus.CounterVec
	SendFailures   *prometheus.CounterVec
	SendDelay      prometheus.Histogram
	Paused         prometheus.Gauge
	Received       *prometheus.CounterVec
	Dropped        *prometheus.CounterVec
	HandlerErrors  *prometheus.CounterVec
	HandlerSeconds *prometheus.HistogramVec
	EffectDelay    *prometheus.HistogramVec
	RunAttempts    *prometheus.CounterVec
	RunSeconds     *prometheus.HistogramVec
	stalled        *prometheus.GaugeVec
}

func newMetrics() *Metrics {
	seconds := prometheus.ExponentialBuckets(0.001, 4, 10)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		Sent:         counter("millrace_outbox_sent_total", "Events that the broker acknowledged.", "topic"),
		SendFailures: counter("millrace_outbox_send_failures_total", "Attempts to send an event that failed.", "topic"),
		SendDelay: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "millrace_outbox_delay_seconds", Help: "Time from an event's insert to its acknowledgement.", Buckets: seconds,
		}),
		Paused: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "millrace_forwarder_paused", Help: "1 while the forwarder cannot reach the broker.",
		}),
		Received: counter("millrace_inbox_events_total",
			"Deliveries by outcome: applied, duplicate, parked, queued, waiting, late, stale or passed_over.", "consumer", "topic", "outcome"),
		Dropped:       counter("millrace_inbox_dropped_total", "Records that Kafka dropped before they were handled.", "consumer", "topic"),
		HandlerErrors: counter("millrace_inbox_failures_total", "Attempts to handle an event that failed.", "consumer", "topic"),
		HandlerSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "millrace_inbox_handler_seconds", Help: "Time that a handler took.", Buckets: seconds,
		}, []string{"consumer", "topic"}),
		EffectDelay: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "millrace_inbox_delay_seconds", Help: "Time from an event's publishing to the commit of its effect.",
			Buckets: prometheus.ExponentialBuckets(0.002, 2.5, 16),
		}, []string{"consumer", "topic"}),
		RunAttempts: counter("millrace_runs_attempts_total",
			"Attempts by outcome: succeeded, retried, deferred, failed, cancelled or handed_back.", "kind", "outcome"),
		RunSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "millrace_runs_attempt_seconds", Help: "Time that an attempt took.", Buckets: prometheus.ExponentialBuckets(0.01, 4, 11),
		}, []string{"kind"}),
		stalled: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "millrace_stalled", Help: "1 while a loop of this process has kept failing for longer than forwarder.alarm_age.",
		}, []string{"loop"}),
	}
}

// Collectors lists the metrics, for registering them.
func (m *Metrics) Collectors() []prometheus.Collector {
	return []prometheus.Collector{
		m.Sent, m.SendFailures, m.SendDelay, m.Paused, m.Received, m.HandlerErrors, m.HandlerSeconds, m.RunAttempts, m.RunSeconds,
		m.EffectDelay, m.Dropped, m.stalled,
	}
}
