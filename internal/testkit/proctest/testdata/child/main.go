// Command child is what proctest's own tests run.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGCONT)
	fmt.Fprintln(os.Stderr, "ready", os.Args[1], os.Getenv("GREETING"))
	for <-signals == syscall.SIGCONT {
		fmt.Fprintln(os.Stderr, "continued")
	}
	fmt.Print("no newline")
	os.Exit(3)
}
