package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/internal/broker"
)

// addressFile, under --data, tells the other processes where the embedded broker listens.
const addressFile = "broker.address"

// startBroker starts the broker under dir. If other processes share it, it returns to the port
// that they know. If that port has been taken, delete addressFile and restart them all.
func startBroker(dir string, shared bool) (*broker.Broker, error) {
	options := broker.Options{Dir: filepath.Join(dir, "broker")}
	path := filepath.Join(dir, addressFile)
	if last, err := readAddress(path); err == nil && shared {
		options.Port = int(last.Port())
	}
	kafka, err := broker.Start(options)
	if err != nil {
		return nil, err
	}
	if err := replaceFile(path, kafka.Addrs()[0]); err != nil {
		kafka.Close()
		return nil, err
	}
	return kafka, nil
}

// awaitBroker returns the address of dir's broker, once that has been started for the first time.
func awaitBroker(ctx context.Context, dir string, log *slog.Logger) ([]string, error) {
	for first := true; ; first = false {
		address, err := readAddress(filepath.Join(dir, addressFile))
		if !errors.Is(err, fs.ErrNotExist) {
			return []string{address.String()}, err
		}
		if first {
			log.Info("waiting for the embedded broker: start the calculator with the same --data")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func readAddress(path string) (netip.AddrPort, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return netip.AddrPort{}, err
	}
	address, err := netip.ParseAddrPort(string(text))
	if err != nil {
		return address, fmt.Errorf("%s: %w", path, err)
	}
	return address, nil
}
