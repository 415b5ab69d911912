package bus

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fragmentsOf(head header, body []byte) (list [][]byte) {
	for fragment := range split(nil, head, body, headerBytes+10) {
		list = append(list, bytes.Clone(fragment))
	}
	return list
}

func TestAMessageArrivesWholeOrNotAtAll(t *testing.T) {
	rng, parts := rand.New(rand.NewPCG(1, 2)), assembler{}
	for i := range uint64(2000) {
		head, body := header{Kind(i), i % 2, i}, bytes.Repeat([]byte{byte(i)}, rng.IntN(45))
		var arrived []byte
		whole := true
		for _, fragment := range fragmentsOf(head, body) {
			if rng.IntN(8) == 0 {
				whole = false
				continue
			}
			_, _, err := parts.add(fragmentsOf(header{sender: 9}, make([]byte, 30))[0], time.Time{}) // another sender's
			require.NoError(t, err)
			got, b, err := parts.add(fragment, time.Time{})
			require.NoError(t, err)
			if arrived = b; b != nil {
				require.Equal(t, head, got)
				require.Equal(t, body, b)
			}
		}
		require.Equal(t, whole, arrived != nil)
	}
}

func TestTheFragmentsOfASilentSenderAreForgotten(t *testing.T) {
	parts := assembler{}
	for sender := range uint64(100) {
		_, _, err := parts.add(fragmentsOf(header{sender: sender}, make([]byte, 30))[0], time.Unix(int64(sender)*20, 0))
		require.NoError(t, err)
	}
	assert.Len(t, parts, 2)
}

func TestDamagedFragmentsAreRefused(t *testing.T) {
	good := fragmentsOf(header{1, 2, 3}, []byte("abc"))[0]
	assert.Equal(t, []byte("\x01\x01\x02\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00abc"), good)
	for _, at := range []int{0, 21, 22} {
		bad := bytes.Clone(good)
		bad[at] = 0xff
		_, _, err := assembler{}.add(bad, time.Time{})
		require.Error(t, err)
	}
	_, _, err := assembler{}.add(good[:headerBytes-1], time.Time{})
	require.Error(t, err)
}

func TestSendingToAStuckConnectionIsRefusedAndDoesNotWait(t *testing.T) {
	stuck := func() *Bus {
		return &Bus{ctx: context.Background(), queue: make(chan outgoing, maxMessages), requests: map[uint64]*request{}}
	}
	for size, fit := range map[int]int{1 << 20: MaxBytes >> 20, 1: maxMessages} {
		b, body := stuck(), make([]byte, size)
		for range fit {
			require.NoError(t, b.Send("a", 1, body))
		}
		require.ErrorIs(t, b.Send("a", 1, body), ErrBusy)
		_, err := b.Request(t.Context(), "a", 1, body, time.Hour)
		require.ErrorIs(t, err, ErrBusy)
		assert.Empty(t, b.requests)
	}
}
