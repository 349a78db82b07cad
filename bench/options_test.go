package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-rounds 0":           "-rounds is 0",
		"-scale 0":            "-scale is 0",
		"-scale NaN":          "-scale is NaN",
		"-chart a.svg":        "-chart needs one or more files",
		"-only millrace,stok": `has a contender named "stok"`,
		"drian":               `no workload is named "drian"`,
		"-only stock sqlite":  `workload "sqlite" has no contender named "stock"`,
	} {
		_, err := parseOptions(strings.Fields(args), io.Discard)
		require.ErrorContains(t, err, want, args)
	}
}

func TestOnlyKeepsEachListedContenderWhereItTakesPart(t *testing.T) {
	opts, err := parseOptions(strings.Fields("-only millrace,bare drain sqlite"), io.Discard)
	require.NoError(t, err)
	var kept []string
	for _, w := range opts.workloads {
		for _, e := range w.entries {
			kept = append(kept, w.name+" "+e.name)
		}
	}
	require.Equal(t, []string{"drain millrace", "drain bare", "sqlite millrace"}, kept)
}
