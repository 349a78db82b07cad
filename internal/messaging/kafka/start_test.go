package kafka

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

func TestWhereAPartitionStarts(t *testing.T) {
	type outcome struct {
		offset, dropped    int64
		replaced, disputed bool
	}
	var (
		none = consumerstore.Position{}
		at10 = consumerstore.Position{TopicID: "x", Next: 10, End: 15, Epoch: 1}
		noID = consumerstore.Position{Next: 10, End: 15, Epoch: 1}
	)
	log := func(id string, oldest, committed, newest int64) partitionLog {
		return partitionLog{topicID: id, oldest: oldest, groupOffset: groupOffset{committed: committed}, newest: newest}
	}
	signed := func(l partitionLog, schema, consumer string) partitionLog {
		l.signed = parseSignature(member{Schema: schema, Consumer: consumer}.sign(consumerstore.Position{First: 7}))
		return l
	}
	rewritten := log("x", 3, 10, 50)
	rewritten.rewritten = true
	for name, c := range map[string]struct {
		saved consumerstore.Position
		log   partitionLog
		want  outcome
	}{
		"a new consumer":                        {none, log("x", 30, noOffset, 50), outcome{offset: 30}},
		"a group with no position":              {none, log("x", 0, 20, 50), outcome{offset: 20}},
		"dropped, with no position":             {none, log("x", 30, 20, 50), outcome{offset: 30, dropped: 10}},
		"replaced, with no position":            {none, log("x", 0, 60, 50), outcome{replaced: true}},
		"a restart":                             {at10, log("x", 0, 10, 50), outcome{offset: 10}},
		"rewound":                               {at10, log("x", 0, 4, 50), outcome{offset: 10}},
		"rewound to handled, deleted records":   {at10, log("x", 8, 4, 50), outcome{offset: 10}},
		"expired":                               {at10, log("x", 2, noOffset, 50), outcome{offset: 10}},
		"expired and dropped":                   {at10, log("x", 30, noOffset, 50), outcome{offset: 30, dropped: 20}},
		"moved forward":                         {at10, log("x", 0, 40, 50), outcome{offset: 10, disputed: true}},
		"restored":                              {at10, signed(log("x", 0, 40, 50), "s", "ledger"), outcome{offset: 10}},
		"restored to before its first start":    {none, signed(log("x", 0, 40, 50), "s", "ledger"), outcome{offset: 7}},
		"restored, and dropped since":           {none, signed(log("x", 9, 40, 50), "s", "ledger"), outcome{offset: 9, dropped: 2}},
		"moved by another database":             {at10, signed(log("x", 0, 40, 50), "t", "ledger"), outcome{offset: 10}},
		"moved under another name":              {at10, signed(log("x", 0, 40, 50), "s", "audit"), outcome{offset: 10, disputed: true}},
		"another consumer's group":              {none, signed(log("x", 0, 40, 50), "s", "audit"), outcome{offset: 40}},
		"a lost tail that has grown again":      {at10, rewritten, outcome{offset: 3, dropped: 5, replaced: true}},
		"moved forward over dropped records":    {at10, log("x", 30, 30, 50), outcome{offset: 30, dropped: 20}},
		"moved forward, beyond dropped records": {at10, log("x", 30, 40, 50), outcome{offset: 30, dropped: 20, disputed: true}},
		"out of range":                          {at10, log("x", 0, 99, 50), outcome{offset: 10}},
		"another topic":                         {at10, log("y", 0, 10, 50), outcome{dropped: 5, replaced: true}},
		"another topic that has lost its head":  {at10, log("y", 7, 10, 50), outcome{offset: 7, dropped: 12, replaced: true}},
		"a lost tail":                           {at10, log("x", 3, 10, 12), outcome{offset: 3, dropped: 3, replaced: true}},
		"a shorter log with no id":              {noID, log("", 0, noOffset, 8), outcome{dropped: 5, replaced: true}},
		"a broker that has gained ids":          {noID, log("x", 0, 10, 50), outcome{offset: 10}},
	} {
		got := decideStart(member{Schema: "s", Consumer: "ledger"}, c.saved, c.log)
		require.Equal(t, c.want, outcome{got.Next, got.Dropped, got.Replaced, got.disputed}, name)
	}
}

func TestAStartSkipsNothingAndReportsALossOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(from, to int64, name string) int64 { return rapid.Int64Range(from, to).Draw(t, name) }
		saved := consumerstore.Position{TopicID: "x", Next: draw(0, 20, "next"), End: draw(0, 20, "end"), Epoch: 1}
		log := partitionLog{topicID: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "id"), oldest: draw(0, 20, "oldest")}
		log.committed = draw(noOffset, 40, "committed")
		log.newest = draw(log.oldest, 30, "newest")

		got := decideStart(member{}, saved, log)

		firstUnhandled := log.oldest
		if log.topicID == saved.TopicID {
			firstUnhandled = max(log.oldest, saved.Next)
		}
		require.GreaterOrEqual(t, got.Next, log.oldest)
		require.LessOrEqual(t, got.Next, min(firstUnhandled, log.newest))
		again := decideStart(member{}, got.Position, log) // after a crash that left the group's offset as it was
		require.LessOrEqual(t, again.Next, firstUnhandled)
		require.Zero(t, again.Dropped)
		require.False(t, again.Replaced)
	})
}
