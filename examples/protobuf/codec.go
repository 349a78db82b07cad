// Package protobuf gives typed events a Protocol Buffers payload.
package protobuf

import (
	"google.golang.org/protobuf/proto"

	"github.com/millrace/millrace"
)

// Codec serves any generated message, such as *loanspb.LoanOpened. It asks no other system,
// so a retry would mend none of its errors.
func Codec[M proto.Message]() millrace.Codec[M] {
	return millrace.Codec[M]{
		ContentType: "application/protobuf",
		Encode: func(message M) ([]byte, error) {
			payload, err := proto.Marshal(message)
			return payload, millrace.Permanent(err)
		},
		Decode: func(payload []byte) (M, error) {
			var none M
			message := none.ProtoReflect().New().Interface().(M)
			return message, millrace.Permanent(proto.Unmarshal(payload, message))
		},
	}
}
