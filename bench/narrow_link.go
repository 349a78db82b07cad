package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/testkit/netfault"
)

const (
	linkChunk = 32 << 10
	// linkBurst is how much idle time the link makes up for, so that a late timer costs no bandwidth.
	linkBurst = 10 * time.Millisecond
)

// A slowLink stands before kfake. The requests of all its connections share one bandwidth.
type slowLink struct {
	proxy          *netfault.Proxy
	broker         string
	bytesPerSecond float64
	carried        atomic.Int64

	mu     sync.Mutex
	freeAt time.Time
}

func startSlowLink(t *trial, bytesPerSecond float64) (_ *slowLink, err error) {
	l := &slowLink{broker: t.kafka.addrs[0], bytesPerSecond: bytesPerSecond}
	if l.proxy, err = netfault.StartProtocol(l.broker, func() netfault.Protocol { return &slowConnection{link: l} }); err != nil {
		return nil, err
	}
	t.onClose(func() error {
		l.proxy.Close()
		return nil
	})
	return l, nil
}

// reserve returns when so many more bytes will have passed.
func (l *slowLink) reserve(size int) time.Time {
	l.carried.Add(int64(size))
	l.mu.Lock()
	defer l.mu.Unlock()
	if earliest := time.Now().Add(-linkBurst); l.freeAt.Before(earliest) {
		l.freeAt = earliest
	}
	l.freeAt = l.freeAt.Add(timeToCarry(size, l.bytesPerSecond))
	return l.freeAt
}

func timeToCarry(size int, bytesPerSecond float64) time.Duration {
	return time.Duration(float64(size) / bytesPerSecond * float64(time.Second))
}

type slowConnection struct {
	link    *slowLink
	request [linkChunk]byte
}

func (c *slowConnection) NextRequest(client io.Reader) ([]byte, error) {
	size, err := client.Read(c.request[:])
	time.Sleep(time.Until(c.link.reserve(size)))
	return c.request[:size], err
}

// NextReply puts the link's address in place of the broker's, or clients would go round it.
func (c *slowConnection) NextReply(server io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(server, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	reply := binary.BigEndian.AppendUint32(nil, size)
	reply = append(reply, make([]byte, size)...)
	_, err := io.ReadFull(server, reply[4:])
	return bytes.ReplaceAll(reply, advertised(c.link.broker), advertised(c.link.proxy.Addr())), err
}

// advertised is an address as Kafka's metadata holds it.
func advertised(addr string) []byte {
	parsed := netip.MustParseAddrPort(addr)
	return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
}
