package netfault

import "io"

const chunkBytes = 32 << 10

// A Protocol cuts one connection's two streams into messages, and may rewrite them. Its two
// methods run at once. What one returns need only last until its next call.
type Protocol interface {
	NextRequest(client io.Reader) ([]byte, error)
	NextReply(server io.Reader) ([]byte, error)
}

// chunks passes bytes on as they come.
type chunks struct{ request, reply [chunkBytes]byte }

func (c *chunks) NextRequest(client io.Reader) ([]byte, error) {
	n, err := client.Read(c.request[:])
	return c.request[:n], err
}

func (c *chunks) NextReply(server io.Reader) ([]byte, error) {
	n, err := server.Read(c.reply[:])
	return c.reply[:n], err
}
