package rooms

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCodesAreReadAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{"01AB1XYZ", "o1ab-lxyz", " OIAB 1XYZ\r\n", "01AB\u2013\u00a01XYZ"} {
		assert.Equal(t, "01AB1XYZ", normalize(typed))
	}
	assert.Equal(t, alphabet, normalize(alphabet))
}

func TestBucketsAreBoundedAndForgotten(t *testing.T) {
	b, now := newBuckets[int](1, 2), time.Now()
	allowed := 0
	for key := range maxBuckets + 100 {
		if b.spend(key, now) {
			allowed++
		}
	}
	assert.Equal(t, maxBuckets+2, allowed, "the keys past the bound share one bucket")
	assert.Len(t, b.byKey, maxBuckets)
	assert.True(t, b.spend(-1, now.Add(10*time.Second)))
	assert.Len(t, b.byKey, 1)
}
