package broker

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
)

// A listener is the net.Listener that kfake sees. It outlives the socket, which stop closes.
type listener struct {
	addr     *net.TCPAddr
	anchor   []net.Conn
	link     link
	inspect  func(request []byte)
	accepted chan net.Conn
	closed   chan struct{}
	dropped  atomic.Int64
	workers  sync.WaitGroup

	mu     sync.Mutex
	socket net.Listener // nil while stopped
	conns  map[*conn]struct{}
}

func listen(ip net.IP, port int) (*listener, error) {
	if ip == nil {
		ip = net.IPv4(127, 0, 0, 1)
	}
	socket, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: port})
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%w: stop the program that listens there, or choose another port", err)
	} else if err != nil {
		return nil, err
	}
	l := &listener{
		addr:     socket.Addr().(*net.TCPAddr),
		accepted: make(chan net.Conn),
		closed:   make(chan struct{}),
		socket:   socket,
		conns:    map[*conn]struct{}{},
	}
	if port == 0 {
		if err := l.anchorPort(); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

// anchorPort keeps a connection on the port, so that the kernel gives it to nobody else while we are stopped.
func (l *listener) anchorPort() error {
	near, err := net.DialTCP("tcp", nil, l.addr)
	if err != nil {
		return err
	}
	l.anchor = append(l.anchor, near)
	far, err := l.socket.Accept()
	if err != nil {
		return err
	}
	l.anchor = append(l.anchor, far)
	return nil
}

// serve starts to accept connections, and shows each request to inspect before kfake reads it.
func (l *listener) serve(inspect func(request []byte)) {
	l.inspect = inspect
	socket := l.socket
	l.workers.Go(func() { l.acceptFrom(socket) })
}

func (l *listener) acceptFrom(socket net.Listener) {
	for {
		client, err := socket.Accept()
		if err != nil {
			return
		}
		c, ok := l.adopt(socket, client)
		if !ok {
			_ = client.Close()
			return
		}
		select {
		case l.accepted <- c:
		case <-l.closed:
			return
		}
	}
}

// adopt refuses a client whose socket was stopped as it came in.
func (l *listener) adopt(socket net.Listener, client net.Conn) (*conn, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.socket != socket {
		return nil, false
	}
	ctx, c := newConn(client, l.closed)
	l.conns[c] = struct{}{}
	l.workers.Go(func() { c.receive(l.inspect) })
	l.workers.Go(func() {
		c.send(ctx, &l.link)
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.conns, c)
	})
	return c, true
}

func (l *listener) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.disconnect()
}

func (l *listener) disconnect() {
	if l.socket == nil {
		return
	}
	_ = l.socket.Close()
	l.socket = nil
	for c := range l.conns {
		if c.Close() == nil {
			l.dropped.Add(1)
		}
	}
}

func (l *listener) resume() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isClosed() {
		return errors.New("resume the broker: it is closed")
	}
	if l.socket != nil {
		return nil
	}
	socket, err := net.ListenTCP("tcp", l.addr)
	if err != nil {
		return fmt.Errorf("resume the broker: %w", err)
	}
	l.socket = socket
	l.workers.Go(func() { l.acceptFrom(socket) })
	return nil
}

func (l *listener) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.accepted:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Addr() net.Addr { return l.addr }

// Close may be called again, as kfake does.
func (l *listener) Close() error {
	l.mu.Lock()
	if !l.isClosed() {
		close(l.closed)
		l.disconnect()
		for _, c := range l.anchor {
			_ = c.Close()
		}
	}
	l.mu.Unlock()
	l.workers.Wait()
	return nil
}
