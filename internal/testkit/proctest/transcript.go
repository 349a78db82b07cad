package proctest

import (
	"bytes"
	"strings"
	"sync"
)

// A transcript holds the lines of a process's two streams, in order of arrival.
type transcript struct {
	mu    sync.Mutex
	lines []line
	grew  chan struct{} // closed and replaced at each new line
}

type line struct {
	text   string
	stdout bool
}

func (t *transcript) add(l line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, l)
	close(t.grew)
	t.grew = make(chan struct{})
}

// since returns the lines after the first n, and a channel that closes when there are more.
func (t *transcript) since(n int) ([]line, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lines[n:], t.grew
}

func (t *transcript) join(keep func(line) bool) string {
	lines, _ := t.since(0)
	var text strings.Builder
	for _, l := range lines {
		if keep(l) {
			text.WriteString(l.text + "\n")
		}
	}
	return text.String()
}

// A stream cuts one output into lines, so that the other cannot break into them.
type stream struct {
	transcript *transcript
	stdout     bool
	partial    []byte
}

func (s *stream) Write(p []byte) (int, error) {
	s.partial = append(s.partial, p...)
	for {
		text, rest, found := bytes.Cut(s.partial, []byte("\n"))
		if !found {
			return len(p), nil
		}
		s.transcript.add(line{text: string(text), stdout: s.stdout})
		s.partial = rest
	}
}

func (s *stream) flush() {
	if len(s.partial) > 0 {
		s.transcript.add(line{text: string(s.partial), stdout: s.stdout})
	}
}
