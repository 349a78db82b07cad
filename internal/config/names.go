package config

import (
	"fmt"
	"slices"
	"strings"
)

func join(section, word string) string {
	if section == "" {
		return word
	}
	return section + "." + word
}

func parent(name string) string { return name[:max(0, strings.LastIndex(name, "."))] }

func find(name string, keys []Key) (Key, bool) {
	for _, key := range keys {
		if key.name == name {
			return key, true
		}
	}
	return Key{}, false
}

// children lists the keys and sections directly under a section.
func children(section string, keys []Key) []string {
	var words []string
	for _, key := range keys {
		rest, under := strings.CutPrefix(key.name, join(section, ""))
		if word, _, _ := strings.Cut(rest, "."); under && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// unknownKey says what may have been meant by a word that is no key of its section.
func unknownKey(section, word string, keys []Key) error {
	if near := suggest(section, word, keys); len(near) > 0 {
		return fmt.Errorf("unknown key: did you mean %s?", strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown key: the keys here are %s", strings.Join(children(section, keys), ", "))
}

// suggest finds a key of this section that is spelled nearly so, or else the keys of
// that very name elsewhere, which is what wrong indentation looks like.
func suggest(section, word string, keys []Key) []string {
	var near []string
	limit := min(3, 1+len(word)/4)
	for _, known := range children(section, keys) {
		if d := editDistance(strings.ToLower(word), known); d <= limit {
			near, limit = []string{join(section, known)}, d-1
		}
	}
	if near != nil {
		return near
	}
	for _, key := range keys {
		for name := key.name; name != ""; name = parent(name) {
			if name == join(parent(name), word) && !slices.Contains(near, name) {
				near = append(near, name)
			}
		}
	}
	return near
}

// editDistance is Levenshtein's.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
