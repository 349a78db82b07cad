package rig

import (
	"bytes"
	"strings"
	"sync"
)

// AwaitLog returns the first line that holds text.
func (r *Rig) AwaitLog(text string) string {
	r.T.Helper()
	r.Await("the log line "+text, func() bool { return strings.Contains(r.Logs.String(), text) })
	before, after, _ := strings.Cut(r.Logs.String(), text)
	rest, _, _ := strings.Cut(after, "\n")
	return before[strings.LastIndex(before, "\n")+1:] + text + rest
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
