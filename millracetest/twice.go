package millracetest

// Twice repeats all work as a crash at the worst moment would, so that code which is not
// idempotent fails the test's assertions.
//
// The inbox would absorb a plain repeat. So the first successful call of a handler from
// Client.Handle or under a router is rolled back, at no cost in attempts, and the event is delivered again: what
// the handler did outside its transaction has then happened twice. A run that succeeds runs
// again, with the same id and its last checkpoint.
func Twice() Option { return func(o *options) { o.twice = true } }
