// Package protobuf gives typed events a Protocol Buffers payload.
package protobuf

import (
	"google.golang.org/protobuf/proto"

	"github.com/millrace/millrace"
)

// Codec serves any generated message, such as *loanspb.LoanOpened.
func Codec[M proto.Message]() millrace.Codec[M] {
	return millrace.Codec[M]{
		ContentType: "application/protobuf",
		Encode:      func(message M) ([]byte, error) { return proto.Marshal(message) },
		Decode: func(payload []byte) (M, error) {
			var none M
			message := none.ProtoReflect().New().Interface().(M)
			return message, proto.Unmarshal(payload, message)
		},
	}
}
