package stream

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestMarksStayBoundedForAPeerThatConfirmsNothing(t *testing.T) {
	var m meter
	now := m.start
	for end := range uint64(100_000) {
		now = now.Add(markSpacing)
		m.noteSent(end+1, now)
	}
	assert.LessOrEqual(t, len(m.marks), maxMarks)
	assert.InDelta(t, now.Sub(m.start), m.quality(now).Backlog, float64(2*time.Second))
	m.noteReceipt(100_000, now)
	assert.Empty(t, m.marks)
}
