package main

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"
)

// roleArgument, first on the command line, makes this program one of its own child processes.
const roleArgument = "_role"

// A contender is one way to move events from a database to Kafka.
type contender struct {
	name string
	// load creates the contender's tables, and commits the events for the trial's topic.
	load func(context.Context, *trial, events) error
	// build, if set, makes the program that command names.
	build func(context.Context, *programs) error
	// command returns the command line of one forwarder, which must exit with 0 on SIGTERM.
	// It is nil where the writer forwards.
	command func(t *trial, instance int) ([]string, error)
	// start, if set, stands in for command: the forwarder has been alive since load.
	start func(context.Context, *trial) (running, error)
	// writer returns the way to commit business transactions, once load has made the tables.
	writer func(context.Context, *trial) (writer, error)
}

func playRole(ctx context.Context, role string, args []string) error {
	switch {
	case role == "meter" && len(args) > 0:
		return meter(ctx, args)
	case role == "profile" && len(args) == 2:
		return forwardProfiled(ctx, args[0], args[1])
	case role == "stock" && len(args) > 1:
		return forwardStock(ctx, args[0], args[1:])
	case role == pgxName && len(args) > 1:
		return forwardOnPgx(ctx, args[0], args[1:])
	case role == bareName && len(args) > 2:
		return forwardBare(ctx, args[0], args[1], args[2:])
	}
	return fmt.Errorf("no role %q takes %d arguments", role, len(args))
}

// peerKafkaConfig has the peers wait for all replicas and place keys as Millrace does.
func peerKafkaConfig() *sarama.Config {
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Partitioner = sarama.NewMurmur2Partitioner
	return config
}
