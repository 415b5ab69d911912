package panics_test

import (
	"log/slog"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/internal/panics"
)

func TestTheRestRunsAndTheFirstPanicGoesOn(t *testing.T) {
	var log strings.Builder
	var visited []int
	assert.PanicsWithValue(t, 1, func() {
		panics.Each(slog.New(slog.NewTextHandler(&log, nil)), []int{0, 1, 2, 3, 4}, func(n int) {
			if visited = append(visited, n); n%2 == 1 {
				panic(n)
			}
		})
	})
	assert.Equal(t, []int{0, 1, 2, 3, 4}, visited)
	assert.Contains(t, log.String(), "panic=3")
	assert.NotContains(t, log.String(), "panic=1")
}

func explode() { panic("boom") }

func TestThePanicKeepsItsStack(t *testing.T) {
	defer func() {
		assert.Equal(t, "boom", recover())
		assert.Contains(t, string(debug.Stack()), "explode")
	}()
	panics.Steps(nil, explode, func() {})
}
