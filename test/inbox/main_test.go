package inbox_test

import (
	"flag"
	"testing"

	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	// Each random history opens several clients on a real database. -rapid.checks asks for more.
	if err := flag.Set("rapid.checks", "30"); err != nil {
		panic(err)
	}
	rig.Main(m)
}
