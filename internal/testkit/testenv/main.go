// Command testenv runs a command, usually go test, with one PostgreSQL server for all packages.
// Meanwhile it fetches Apache Kafka, so that the download overlaps with compiling.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: testenv COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, name string, args []string) error {
	var fetching sync.WaitGroup
	defer fetching.Wait()
	fetching.Go(func() {
		// A test that needs Kafka tries again, and fails if it must.
		if _, err := kafkatest.Jars(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "testenv:", err)
		}
	})

	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if os.Getenv(dbtest.ServerVariable) != "" {
		return cmd.Run()
	}
	server, err := dbtest.Start(dbtest.Options{})
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), dbtest.ServerVariable+"="+server.URL())
	return errors.Join(cmd.Run(), server.Close())
}
