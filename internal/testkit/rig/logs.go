package rig

import (
	"bytes"
	"strings"
	"sync"
)

func (r *Rig) AwaitLog(text string) {
	r.T.Helper()
	r.Await("the log line "+text, func() bool { return strings.Contains(r.Logs.String(), text) })
}

type LogBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *LogBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *LogBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
