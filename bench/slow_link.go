package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/netip"
	"slices"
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

// A slowLink stands before the broker.
type slowLink struct {
	bytesPerSecond float64       // if set, the requests of all connections share this bandwidth
	delay          time.Duration // added to each reply

	proxy             *netfault.Proxy
	broker            string
	carried, returned atomic.Int64 // bytes of requests, and of replies

	mu     sync.Mutex
	freeAt time.Time
}

func startSlowLink(t *trial, l *slowLink) (_ *slowLink, err error) {
	l.broker = t.kafka.addrs[0]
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
	reply   []byte
}

func (c *slowConnection) NextRequest(client io.Reader) ([]byte, error) {
	size, err := client.Read(c.request[:])
	c.link.carried.Add(int64(size))
	if c.link.bytesPerSecond > 0 {
		time.Sleep(time.Until(c.link.reserve(size)))
	}
	return c.request[:size], err
}

// NextReply puts the link's address in place of the broker's, or clients would go round it.
func (c *slowConnection) NextReply(server io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(server, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	due := time.Now().Add(c.link.delay)
	c.link.returned.Add(int64(size))
	c.reply = slices.Grow(binary.BigEndian.AppendUint32(c.reply[:0], size), int(size))[:4+size]
	_, err := io.ReadFull(server, c.reply[4:])
	if direct := advertised(c.link.broker); bytes.Contains(c.reply, direct) { // ReplaceAll would copy every fetch
		c.reply = bytes.ReplaceAll(c.reply, direct, advertised(c.link.proxy.Addr()))
	}
	time.Sleep(time.Until(due))
	return c.reply, err
}

// advertised is an address as Kafka's metadata holds it.
func advertised(addr string) []byte {
	parsed := netip.MustParseAddrPort(addr)
	return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
}
