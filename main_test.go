package millrace_test

import (
	"testing"

	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
