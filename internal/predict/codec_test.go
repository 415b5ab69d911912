package predict

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/state"
)

type controls struct {
	Move  struct{ X, Z float64 }
	Keys  [2]bool
	Slot  int8
	Item  uint16
	Big   int64
	pitch float32
}

func codecOf[I any](t testing.TB) Codec[I] {
	c, err := NewCodec[I](new(state.Type))
	require.NoError(t, err)
	return c
}

func TestAnInputTravelsAsAMaskAndItsValues(t *testing.T) {
	c := codecOf[controls](t)
	var names []string
	for _, f := range c.Fields() {
		names = append(names, f.Name)
	}
	assert.Equal(t, []string{"Move.X", "Move.Z", "Keys.0", "Keys.1", "Slot", "Item", "Big", "pitch"}, names)

	in := controls{Keys: [2]bool{false, true}, Slot: -2, Item: 300, pitch: 1}
	in.Move.Z = 0.5
	encoded, err := c.Encode(in)
	require.NoError(t, err)
	assert.Equal(t, []byte{0xba, 1, 0, 0, 0, 0x3f, 3, 0xac, 2, 0, 0, 0x80, 0x3f}, encoded)
	out := controls{Big: 7}
	require.NoError(t, c.Decode(encoded, &out))
	assert.Equal(t, in, out)

	encoded, err = c.Encode(controls{})
	require.NoError(t, err)
	assert.Empty(t, encoded)
}

func TestAValueMustFitItsField(t *testing.T) {
	c := codecOf[controls](t)
	assert.ErrorContains(t, c.Decode([]byte{16, 0x80, 2}, new(controls)), "Slot is 128")
	assert.ErrorContains(t, c.Decode([]byte{32, 0x80, 0x80, 4}, new(controls)), "Item is 65536")
	for _, x := range []float64{math.NaN(), math.Inf(1), -1e39} {
		_, err := codecOf[float64](t).Encode(x)
		assert.ErrorContains(t, err, "must be finite")
	}
}

func TestWhatCannotBeAnInput(t *testing.T) {
	_, err := NewCodec[struct{ Say struct{ Text string } }](new(state.Type))
	assert.ErrorContains(t, err, "input.Say.Text is a string")
	_, err = NewCodec[[65]bool](new(state.Type))
	assert.ErrorContains(t, err, "over 64 values")
	_, err = NewCodec[bool](&state.Type{Name: "car", OwnerMoves: true})
	assert.ErrorContains(t, err, "a car cannot be predicted")

	c, in := codecOf[[64]bool](t), [64]bool{63: true}
	encoded, err := c.Encode(in)
	require.NoError(t, err)
	var out [64]bool
	require.NoError(t, c.Decode(encoded, &out))
	assert.Equal(t, in, out)
}

func FuzzCodec(f *testing.F) {
	f.Add([]byte{0xba, 1, 0, 0, 0, 0x3f, 3, 0xac, 2, 0, 0, 0x80, 0x3f})
	c := codecOf[controls](f)
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var first, second controls
		if c.Decode(encoded, &first) != nil {
			return
		}
		again, err := c.Encode(first)
		require.NoError(t, err)
		require.NoError(t, c.Decode(again, &second))
		require.Equal(t, first, second)
	})
}
