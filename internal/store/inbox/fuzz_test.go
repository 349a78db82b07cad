package inboxstore

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParkedHeadersComeBackByteForByte(f *testing.F) {
	f.Add("content-type", "x/y", "", "")
	f.Add("\xff", "\x00", "\xfe", "\xed\xa0\x80")
	f.Fuzz(func(t *testing.T, name, value, otherName, otherValue string) {
		want := map[string]string{name: value, otherName: otherValue}
		stored, err := encodeHeaders(want)
		require.NoError(t, err)
		got, err := decodeHeaders(stored)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
