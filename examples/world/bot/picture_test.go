package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const ms = time.Millisecond

// timed plays frames that come after these waits. A negative one is the first from another zone.
func timed(playing bool, waits ...time.Duration) Tally {
	var p picture
	tally, now := newTally(), time.Now()
	p.observe(now, 1, true, &tally)
	for i, wait := range waits {
		p.observe(now.Add(ms), uint64(i+1), playing, &tally) // a look that finds nothing new
		now, p.crossed = now.Add(wait.Abs()), wait < 0
		p.observe(now, uint64(i+2), playing, &tally)
	}
	return tally
}

func TestAPauseIsTheLongestWaitAroundACrossing(t *testing.T) {
	assert.Equal(t, Histogram{90 * ms: 1}, timed(true, 500*ms, 33*ms, 33*ms, -90*ms, 33*ms, 33*ms, 500*ms).Pauses)
	assert.Equal(t, Histogram{120 * ms: 1}, timed(true, 120*ms, 5*ms, -5*ms, 33*ms, 33*ms).Pauses)
	assert.Equal(t, Histogram{70 * ms: 1}, timed(true, -40*ms, 33*ms, 70*ms).Pauses)
	assert.Equal(t, Histogram{80 * ms: 2}, timed(true, -40*ms, -80*ms, 33*ms, 33*ms).Pauses)
	assert.Equal(t, Histogram{33 * ms: 2, 41 * ms: 1}, timed(true, -40*ms-1, 33*ms, 33*ms).Gaps)
	assert.Empty(t, timed(false, 33*ms, -900*ms, 33*ms, 33*ms).Pauses, "at rest, a long wait is no pause")
}

func TestPercentile(t *testing.T) {
	assert.Zero(t, Histogram{}.Percentile(99))
	assert.Equal(t, 10*ms, Histogram{10 * ms: 99, 300 * ms: 1}.Percentile(99))
	assert.Equal(t, 300*ms, Histogram{10 * ms: 98, 300 * ms: 1}.Percentile(99))
}
