// Package restore_test has a consumer's database, its log and its group's offsets go back in time, or part ways.
package restore_test

import (
	"testing"

	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
