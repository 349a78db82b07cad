package messaging

import "errors"

// ErrPermanent marks a failure that trying again cannot mend.
var ErrPermanent = errors.New("permanent failure")

// FreeTries is how often users' code may be cut short at no cost, by a fault of the database or
// by a cancelled delivery. Past that it is probably the code that causes it, and attempts are spent.
const FreeTries = 20
