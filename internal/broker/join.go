package broker

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A joinWatch knows whether kfake still owes a connection the answer to a JoinGroup request.
// kfake starts a new member's session timer only if that connection is open when it answers,
// so a consumer that died while joining would keep its partitions for ever.
type joinWatch struct{ pending atomic.Pointer[pendingJoin] }

type pendingJoin struct {
	correlation uint32
	answered    chan struct{}
}

func (w *joinWatch) noteRequest(request []byte) {
	const keyAndVersionBytes = 4
	if header := request[sizeBytes:]; kmsg.Key(binary.BigEndian.Uint16(header)) == kmsg.JoinGroup {
		w.pending.Store(&pendingJoin{correlation: binary.BigEndian.Uint32(header[keyAndVersionBytes:]), answered: make(chan struct{})})
	}
}

func (w *joinWatch) noteReply(reply []byte) {
	join := w.pending.Load()
	if join != nil && join.correlation == binary.BigEndian.Uint32(reply[sizeBytes:]) && w.pending.CompareAndSwap(join, nil) {
		close(join.answered)
	}
}

// await lasts until shutdown if the member has joined again elsewhere, as kfake answers only that.
func (w *joinWatch) await(shutdown <-chan struct{}) {
	if join := w.pending.Load(); join != nil {
		select {
		case <-join.answered:
		case <-shutdown:
		}
	}
}
