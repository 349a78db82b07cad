// Package order_test proves that an event applies in order, or waits where an operator sees it.
package order_test

import (
	"testing"

	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
