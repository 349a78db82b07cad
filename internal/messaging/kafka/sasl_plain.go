package kafka

import (
	"encoding/binary"
	"net"
	"slices"

	"github.com/millrace/millrace/internal/config"
)

// plainLoginConn puts the password file's present content into each PLAIN login. sarama has
// no hook for that: it takes the password from settings that a client's connections share.
type plainLoginConn struct {
	net.Conn
	login config.SASL
}

// Write relies on sarama writing each request whole.
func (c plainLoginConn) Write(request []byte) (int, error) {
	const keyAt, versionAt, clientIDAt, saslAuthenticate, firstCompact = 4, 6, 12, 36, 2
	order := binary.BigEndian
	if order.Uint16(request[keyAt:]) != saslAuthenticate {
		return c.Conn.Write(request)
	}
	password, err := config.LoadSASLPassword(c.login)
	if err != nil {
		return 0, credentialError{err}
	}
	login := "\x00" + c.login.Username + "\x00" + password
	fresh := slices.Clone(request[:clientIDAt+2+int(order.Uint16(request[clientIDAt:]))])
	if order.Uint16(request[versionAt:]) < firstCompact {
		fresh = append(order.AppendUint32(fresh, uint32(len(login))), login...)
	} else {
		const noTags = 0
		fresh = binary.AppendUvarint(append(fresh, noTags), uint64(len(login))+1)
		fresh = append(append(fresh, login...), noTags)
	}
	order.PutUint32(fresh, uint32(len(fresh)-keyAt))
	if _, err := c.Conn.Write(fresh); err != nil {
		return 0, err
	}
	return len(request), nil
}
