package documents

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/money"
)

func TestAmountsOfEverySizeAreGroupedInThousands(t *testing.T) {
	for _, want := range []string{"0.01", "999.99", "1 000.00", "16 104.65", "250 000.00", "3 000 000.50", "999 999 999 999.99"} {
		amount, err := money.ParseAmount(strings.ReplaceAll(want, " ", ""))
		require.NoError(t, err)
		assert.Equal(t, strings.ReplaceAll(want, " ", "\u00a0"), grouped(amount))
	}
}

func TestAContractGivesItsApprovalInUTCAndOneYearInTheSingular(t *testing.T) {
	var loan events.ApplicationApproved
	loan.At = time.Date(2026, time.March, 1, 0, 30, 0, 0, time.FixedZone("CET", 3600))
	require.NoError(t, loan.Amount.UnmarshalText([]byte("1000")))
	loan.Years, loan.Rate = 1, money.WholePercent(5)
	var contract strings.Builder
	require.NoError(t, renderContract(&contract, loan))
	assert.Contains(t, contract.String(), "28 February 2026 at 23:30\u00a0UTC")
	assert.Contains(t, contract.String(), ">1 year<")
}
