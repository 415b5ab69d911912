package pack_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/pack"
)

// FuzzDecode checks that any input is either refused, without help from
// recover, or gives a value whose encoding survives another round trip.
func FuzzDecode(f *testing.F) {
	f.Add(encode(f, sample()))
	f.Add(nested(pack.DefaultDepth + 1))
	f.Add(repeated(20, 0x80))
	for _, s := range []string{"ddffffffff", "81 a3426167 d7ffdfffffffff000000", "81 a54c6f6f7365 81 90 01", "82 c001 ff02"} {
		f.Add(unhex(f, s))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		settles[everything](t, b)
		settles[[]shot](t, b)
		settles[any](t, b)
	})
}

func settles[T any](t *testing.T, b []byte) {
	var first, second T
	if err := pack.Decode(b, &first, 0); err != nil {
		require.True(t, errors.Is(err, pack.ErrMalformed) || errors.Is(err, pack.ErrTooDeep), "%v", err)
		require.NotContains(t, err.Error(), "panicked: runtime")
		require.NotContains(t, err.Error(), "panicked: reflect")
		return
	}
	once := encode(t, &first)
	require.NoError(t, pack.Decode(once, &second, pack.MaxDepth))
	require.Equal(t, once, encode(t, &second))
}
