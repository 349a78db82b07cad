package kafka

import (
	"context"

	"golang.org/x/sync/errgroup"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// fingerprintsAtOnce bounds the fetches, and so the memory, of a takeover.
const fingerprintsAtOnce = 8

// surveyed is one partition, and where a new owner would begin.
type surveyed struct {
	partitionLog
	saved consumerstore.Position
	start start
}

// survey reads all of a topic's partitions, or fails. It does not look for rewritten logs.
func (s Source) survey(ctx context.Context, r logReader, self member) ([]surveyed, error) {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// Kafka is asked second, so that what it says is never older than a saved position.
	saved, err := consumerstore.Positions(bounded, s.Store, r.sub)
	if err != nil {
		return nil, err
	}
	logs, err := r.logs(nil)
	return surveyOf(self, saved, logs), err
}

func surveyOf(self member, saved map[int32]consumerstore.Position, logs []partitionLog) []surveyed {
	all := make([]surveyed, len(logs))
	for i, log := range logs {
		all[i] = surveyed{partitionLog: log, saved: saved[log.partition], start: decideStart(self, saved[log.partition], log)}
	}
	return all
}

// checkFingerprints decides again for the logs that have lost their tail and grown past the saved position.
// It leaves out those that it cannot read, and fails if there are any.
func (r logReader) checkFingerprints(self member, partitions []surveyed) (checked []surveyed, err error) {
	failures := make([]error, len(partitions))
	var asking errgroup.Group
	asking.SetLimit(fingerprintsAtOnce)
	for i := range partitions {
		if p := &partitions[i]; p.start.Last.End > 0 {
			asking.Go(func() error {
				p.rewritten, failures[i] = r.differs(p.partitionLog, []consumerstore.Fingerprint{p.saved.Last}, p.saved.Next)
				p.start = decideStart(self, p.saved, p.partitionLog)
				return failures[i]
			})
		}
	}
	err = asking.Wait()
	for i, p := range partitions {
		if failures[i] == nil {
			checked = append(checked, p)
		}
	}
	return checked, err
}
