package wait

import "time"

// LongestGather bounds what Gather returns.
const LongestGather = 10 * time.Millisecond

// Gather is the least time from the start of a round that served so many items to the start of the next.
// A round has a fixed cost, so items that come faster than one a millisecond make the time grow, and share
// rounds. Slower ones make it shrink to nothing, and each is served at once.
func Gather(items int) time.Duration {
	return min(time.Duration(max(items-1, 0))*time.Millisecond, LongestGather)
}
