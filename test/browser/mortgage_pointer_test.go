package browser_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/browser/browsertest"
)

// doubleClick presses one spot twice, as slowly as a hand does, whatever is there by then.
func (v *visitor) doubleClick(x, y float64) {
	const between = 150 * time.Millisecond
	v.Do(chromedp.MouseClickXY(x, y), chromedp.Sleep(between), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

// places says where in the window Apply and the switches are.
func (v *visitor) places() []float64 {
	return browsertest.Eval[[]float64](v.Page,
		`[...document.querySelectorAll("#apply button, #faults input")].map(e => e.getBoundingClientRect()).flatMap(box => [box.x, box.y])`)
}

func TestADoubleClickOnApplyMakesOneApplicationAndMovesNothing(t *testing.T) {
	t.Parallel()
	v := visit(t)
	sizes := [][2]int64{{1440, 790}, {1920, 1080}, {1280, 600}, {820, 1180}, {360, 740}}
	for i, size := range sizes {
		v.Emulate(size[0], size[1], "light")
		v.fill("#applicant", fmt.Sprint("Applicant ", i))
		x, y := v.PointAt("#apply button")
		before := v.places()
		v.doubleClick(x, y)
		v.AwaitText("#apply-status", "Saved")
		require.Zero(t, v.count("#repeat[open]"), size)
		v.requirePaidOnce(i + 1)

		require.Equal(t, before, v.places(), size)
		require.Equal(t, i+1, v.count("#applications details"), size)
		require.Zero(t, v.count(".problem:not(:empty), #apply-status.bad"), size)
		require.NotContains(t, string(v.read("/api/system")), "true", "a switch is on at %v", size)
	}
	require.Len(t, v.wire.posted(), len(sizes))
	assert.Empty(t, v.Errors())
}

func TestErrorsFitTheirPlacesAndMoveNothing(t *testing.T) {
	t.Parallel()
	v := visit(t)
	bad := map[string]string{"#amount": "x", "#rate": "1,23456", "#years": "x", "#property_value": "0", "#monthly_income": "3000,000"}
	layouts := func() (places [][]float64) {
		for _, width := range []int64{360, 920, 1440} {
			v.Emulate(width, 790, "light")
			v.Await("(scrollTo(0, 0), true)")
			places = append(places, v.places())
			assert.Empty(t, browsertest.Eval[[]string](v.Page,
				`[...document.querySelectorAll(".slot")].filter(e => e.scrollHeight > e.clientHeight).map(e => e.id)`), "too long for %d pixels", width)
			v.Screenshot(fmt.Sprint("errors-", width))
		}
		return places
	}
	v.Emulate(1280, 900, "light") // the scroll bars go only with the next change of size
	before := layouts()
	for field, text := range bad {
		v.fill(field, text)
	}
	v.Press("#apply button")
	require.Equal(t, len(bad)+1, v.count(".problem:not(:empty)"))
	require.Equal(t, before, layouts())
}

func TestADoubleClickOnRemoveSparesTheCardThatMovesUp(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.Emulate(1440, 1600, "light") // nothing scrolls, so the next card takes just the place of the removed one
	v.setOffline(true)
	for _, name := range []string{"First", "Second", "Third"} {
		v.apply(name)
	}
	x, y := v.PointAt(".remove")
	v.Do(chromedp.MouseClickXY(x, y))
	v.awaitCards("waiting", 2)
	require.Equal(t, "remove", browsertest.Eval[string](v.Page, fmt.Sprintf("document.elementFromPoint(%f, %f).className", x, y)))
	v.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	v.apply("Fourth") // which is stored after anything that the click removed
	require.Equal(t, 3, v.count(".waiting"))
}
