package kafka

import (
	"encoding/json"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// groupOffset is what a group has committed for one partition.
type groupOffset struct {
	committed int64
	signed    signature
}

// signature is the metadata of our own commits. It is zero on those of other programs, and of the second release.
type signature struct {
	Schema   string `json:"millrace_schema"`
	Consumer string `json:"millrace_consumer"`
	// First is where the consumer began. A backup from before that does not know it.
	First int64 `json:"millrace_first"`
}

func (m member) sign(p consumerstore.Position) string {
	data, _ := json.Marshal(signature{Schema: m.Schema, Consumer: m.Consumer, First: p.First}) // strings and numbers always encode
	return string(data)
}

func parseSignature(metadata string) (s signature) {
	if json.Unmarshal([]byte(metadata), &s) != nil {
		return signature{}
	}
	return s
}

func (s signature) isOf(m member) bool { return s.Schema == m.Schema && s.Consumer == m.Consumer }

// isForeignTo reports whether the signer may have applied records to m's database, unknown to m's inbox.
// Millrace on another database has not.
func (s signature) isForeignTo(m member) bool {
	return s.Schema == "" || s.Schema == m.Schema && s.Consumer != m.Consumer
}
