package searchstore

import (
	"encoding/hex"
	"slices"

	"github.com/millrace/millrace/internal/store"
)

// Clues are what a search looks for. Each table is read once, however many there are.
type Clues struct {
	// Texts are keys, ids or correlation ids.
	Texts []string
	// KeyHashes stand for keys, in the tables that keep no more of them.
	KeyHashes [][]byte
	Limit     int
	// StuckFirst puts the rows that hold others up before the newest, so that the limit does not hide them.
	StuckFirst bool
}

// TextList is the operand of among_keys.sql, and of amongTexts.
func (c Clues) TextList(s *store.Store) string {
	return store.List(slices.DeleteFunc(slices.Clone(c.Texts), func(text string) bool { return !s.FitsTextColumn(text) }))
}

// HexList is the operand of among_bytes.sql.
func HexList[T string | []byte](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = hex.EncodeToString([]byte(value))
	}
	return store.List(texts)
}
