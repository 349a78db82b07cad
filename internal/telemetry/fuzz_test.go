package telemetry

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzPrintableIsVisibleBoundedAndKeepsVisibleText(f *testing.F) {
	f.Add(`a "näme" \ 語`, uint8(60))
	f.Add("\x1b[2J\r\n\x00\xff\u202e\ufffd", uint8(60))
	f.Add("a\U000e0001b", uint8(2))
	invisible := func(r rune) bool { return !unicode.IsPrint(r) }
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		got := Printable(text, int(limit))
		require.True(t, utf8.ValidString(got))
		require.False(t, strings.ContainsFunc(got, invisible), "%q", got)
		require.Less(t, len(got), int(limit)+len(`\U000e0001…`))

		whole := Printable(text, len(`\xff`)*len(text))
		require.True(t, got == whole || strings.HasSuffix(got, "…") && strings.HasPrefix(whole, strings.TrimSuffix(got, "…")))
		if utf8.ValidString(text) && !strings.ContainsFunc(text, invisible) {
			require.Equal(t, text, whole)
		}
	})
}
