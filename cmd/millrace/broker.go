package main

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/broker"
)

type listening struct {
	Address string `json:"address"`
	Data    string `json:"data"`
	Notice  string `json:"notice"`
}

func (t *tool) brokerCommand() *cobra.Command {
	var address, dir string
	cmd := t.offerJSON(&cobra.Command{
		Use:   "broker",
		Short: "Run a stand-in for Kafka, for development",
		Long: `Run the embedded broker until stopped, so that several services on one machine can share it.

It is for development: it speaks Kafka's protocol, but has one node, no login and no TLS.
It creates a topic, with four partitions, when a client first asks for it. It needs no --config.`,
		Example: "  millrace broker --listen 127.0.0.1:9092 --data data/broker",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("data") && dir == "" {
				return errors.New("--data is empty: leave it out to keep records in memory")
			}
			at, err := net.ResolveTCPAddr("tcp", address)
			if err != nil {
				return fmt.Errorf("--listen must be host:port, as in 127.0.0.1:9092: %w", err)
			}
			if at.IP == nil || at.IP.IsUnspecified() {
				return errors.New("--listen must name one address, as in 127.0.0.1:9092, because the broker tells its clients to connect to it")
			}
			if err := t.serveBroker(cmd.Context(), broker.Options{Dir: dir, IP: at.IP, Port: at.Port, AutoCreateTopics: true}); err != nil {
				return failure{err}
			}
			return nil
		},
	})
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:9092", "the `address` to listen on; port 0 is any free one")
	cmd.Flags().StringVar(&dir, "data", "", "the `folder` that keeps records and offsets over a restart")
	return cmd
}

func (t *tool) serveBroker(ctx context.Context, options broker.Options) error {
	kafka, err := broker.Start(options)
	if err != nil {
		return err
	}
	defer kafka.Close()
	if !options.IP.IsLoopback() {
		t.logger().Warn("--listen is not loopback: whoever can reach it can read and write every topic")
	}
	started := listening{Address: kafka.Addrs()[0], Data: options.Dir, Notice: "This broker is for development: it has one node, no login and no TLS."}
	if err := report(t, started, printListening); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func printListening(p *page, l listening) {
	p.row(l.Notice)
	if l.Data == "" {
		p.row("Records and offsets are lost when it stops: --data keeps them.")
	} else {
		p.row("Records and offsets are kept in " + l.Data)
	}
	p.row("Listening. Set kafka.brokers to " + l.Address + " in each service, or MILLRACE_KAFKA_BROKERS=" + l.Address + " where it uses LoadConfigWithEnv.")
}
