package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"time"
)

// reportUsage prints, each second, the goroutines, the open files and sockets, and the live heap in KiB.
func reportUsage(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}}
	var cycles uint64
	for pause(ctx, time.Second) {
		files, err := os.ReadDir("/dev/fd")
		if err != nil {
			panic(err)
		}
		// Only a collection measures the live heap, and an idle process has none.
		if metrics.Read(heap); heap[1].Value.Uint64() == cycles {
			runtime.GC()
			metrics.Read(heap)
		}
		cycles = heap[1].Value.Uint64()
		fmt.Println("usage", runtime.NumGoroutine(), len(files), heap[0].Value.Uint64()/1024)
	}
}

// pause reports false if ctx has ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
