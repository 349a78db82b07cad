package kafka

import (
	"context"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// surveyed is one partition, and where a new owner would begin.
type surveyed struct {
	partitionLog
	saved consumerstore.Position
	start start
}

// survey reads all of a topic's partitions, or fails.
func (s Source) survey(ctx context.Context, r logReader) ([]surveyed, error) {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// Kafka is asked second, so that what it says is never older than a saved position.
	saved, err := consumerstore.Positions(bounded, s.Store, r.sub)
	if err != nil {
		return nil, err
	}
	logs, err := r.logs(nil)
	all := make([]surveyed, len(logs))
	for i, log := range logs {
		all[i] = surveyed{partitionLog: log, saved: saved[log.partition], start: decideStart(saved[log.partition], log)}
	}
	return all, err
}
