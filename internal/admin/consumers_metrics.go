package admin

import "github.com/prometheus/client_golang/prometheus"

// consumerGauge is a figure of each subscription. One that is not known is left out.
type consumerGauge struct {
	desc *prometheus.Desc
	read func(ConsumerStatus) (value float64, known bool)
}

func consumerGauges() []consumerGauge {
	of := func(name, help string, read func(ConsumerStatus) (float64, bool)) consumerGauge {
		return consumerGauge{prometheus.NewDesc(name, help, []string{"consumer", "topic"}, nil), read}
	}
	return []consumerGauge{
		of("millrace_consumer_up", "1 while any replica consumes.", func(c ConsumerStatus) (float64, bool) { return flag(c.Up), true }),
		of("millrace_consumer_paused", "1 while an operator has paused it.", func(c ConsumerStatus) (float64, bool) { return flag(c.Paused), true }),
		of("millrace_consumer_lag", "Records that are not yet handled.", func(c ConsumerStatus) (float64, bool) { return float64(c.Lag), c.LagKnown }),
		of("millrace_consumer_oldest_age_seconds", "Age of the oldest of them.", func(c ConsumerStatus) (float64, bool) {
			return c.OldestAgeSeconds, c.LagKnown || c.OldestAgeSeconds > 0
		}),
		of("millrace_consumer_never_written", "1 while its topic has never held a record.", func(c ConsumerStatus) (float64, bool) { return flag(c.NeverWritten), true }),
		of("millrace_consumer_behind", "1 while that age is over inbox.alarm_age.", func(c ConsumerStatus) (float64, bool) { return flag(c.Behind), true }),
	}
}
