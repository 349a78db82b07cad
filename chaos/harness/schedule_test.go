package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fullPlan(t *testing.T, seed uint64, duration time.Duration) (faults []fault, rounds [][]plannedFault) {
	t.Helper()
	o, err := options{}.with("full")
	require.NoError(t, err)
	for _, r := range plan(o.faults, seed, duration) {
		rounds = append(rounds, slices.Concat(r[:]...))
	}
	return o.faults, rounds
}

func TestASeedFixesTheSchedule(t *testing.T) {
	describe := func(seed uint64) (lines []string) {
		_, rounds := fullPlan(t, seed, 10*time.Minute)
		for number, r := range rounds {
			for _, f := range r {
				lines = append(lines, fmt.Sprint(number, f.name, f.delay, f.pick))
			}
		}
		return lines
	}
	first, again := describe(1), describe(1)
	require.Equal(t, first, again)
	require.NotEqual(t, first, describe(2))
}

func TestEveryFaultIsPlannedHoweverShortTheRun(t *testing.T) {
	for seed := range uint64(50) {
		faults, once := fullPlan(t, seed, 0)
		require.ElementsMatch(t, namesOf(faults), namesOf(slices.Concat(once...)))
		_, short := fullPlan(t, seed, time.Second)
		require.Subset(t, namesOf(slices.Concat(short...)), namesOf(faults))
	}
}

func TestALongRunHasFaultsAloneAndMixed(t *testing.T) {
	faults, rounds := fullPlan(t, 1, time.Hour)
	require.Greater(t, len(slices.Concat(rounds...)), 10*len(faults))
	require.Equal(t, []string{"records-deleted-unread", "offsets-out-of-range", "offsets-reset"}, namesOf(slices.Concat(rounds[:3]...)))
	for _, r := range rounds {
		require.True(t, len(r) == 1 || !slices.ContainsFunc(r, func(f plannedFault) bool { return f.alone }), "%v", r)
	}
	require.True(t, slices.ContainsFunc(rounds[3:], func(r []plannedFault) bool { return len(r) == 1 }))
	require.True(t, slices.ContainsFunc(rounds, func(r []plannedFault) bool { return len(r) > 2 }))
}

func namesOf[F fmt.Stringer](faults []F) (names []string) {
	for _, f := range faults {
		names = append(names, f.String())
	}
	return names
}

func TestBadFlagsAreRefused(t *testing.T) {
	for want, args := range map[string][]string{
		`no profile "heavy"`:                     {"-profile", "heavy"},
		`light has no fault "kafka-leader-kill"`: {"-profile", "light", "-faults", "kafka-leader-kill"},
		"-events must be":                        {"-events", "-1"},
		"-posting must be":                       {"-posting", "3"},
		"-modes must be":                         {"-modes", "default,fast"},
		"-rate must be":                          {"-rate", "0"},
		"-duration must be":                      {"-duration", "-1s"},
		`unexpected argument "4m"`:               {"4m"},
	} {
		_, err := parseFlags(args)
		require.ErrorContains(t, err, want)
	}
}
