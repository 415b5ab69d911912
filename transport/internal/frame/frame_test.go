package frame_test

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
)

// decode feeds stream in pieces, and returns the frames encoded afresh.
func decode(stream []byte, piece int) (frames []byte, err *transport.CloseError) {
	var d frame.Decoder
	for chunk := range slices.Chunk(stream, piece) {
		if err = d.Feed(chunk, func(kind frame.Kind, body []byte) *transport.CloseError {
			frames = frame.Append(frames, kind, body)
			return nil
		}); err != nil {
			break
		}
	}
	return frames, err
}

func TestEachKindHasItsLimit(t *testing.T) {
	for kind, limit := range map[frame.Kind]int{
		frame.Reliable:   transport.MaxPayload,
		frame.Unreliable: transport.MaxPayload,
		frame.Receipt:    8,
		frame.Close:      5 + transport.MaxCloseText,
	} {
		largest := frame.Append(nil, kind, make([]byte, limit))
		got, err := decode(largest, 1000)
		require.Nil(t, err)
		assert.True(t, bytes.Equal(largest, got))

		_, err = decode(frame.Append(nil, kind, make([]byte, limit+1))[:4], 1)
		assert.ErrorIs(t, err, transport.ErrTooLarge)
	}
}

func TestClaimedLengthAllocatesNothing(t *testing.T) {
	header := binary.AppendUvarint(nil, transport.MaxPayload<<2)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	frames, err := decode(header, 1)
	runtime.ReadMemStats(&after)
	require.Nil(t, err)
	assert.Empty(t, frames)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(transport.MaxPayload/8))
}

func FuzzDecoder(f *testing.F) {
	f.Add([]byte("\x08hi\x09yo\x00\x17\x01\x00\x00\x00\x00"), uint8(2))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0xff}, uint8(0))
	f.Add(frame.Append([]byte{0x80, 0}, frame.Reliable, make([]byte, 300)), uint8(100))
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		whole, wholeErr := decode(stream, len(stream)+1)
		pieces, piecesErr := decode(stream, int(piece)+1)
		require.Equal(t, whole, pieces)
		require.Equal(t, wholeErr, piecesErr)
		require.LessOrEqual(t, len(whole), len(stream))
		again, err := decode(whole, int(piece)+1)
		require.Nil(t, err)
		require.Equal(t, whole, again)
	})
}

func FuzzReason(f *testing.F) {
	f.Add([]byte("\x03\x07\x00\x00\x00bye"))
	f.Add([]byte{1})
	f.Add([]byte(strings.Repeat("鏡", 200)))
	f.Fuzz(func(t *testing.T, b []byte) {
		reason := frame.ParseReason(b)
		require.NotEmpty(t, reason.Error())
		if len(b) >= 5 && len(b) <= 5+transport.MaxCloseText {
			require.Equal(t, b, frame.AppendReason(nil, reason))
		} else {
			require.ErrorIs(t, reason, transport.ErrProtocol)
		}

		cut := frame.ParseReason(frame.AppendReason(nil, &transport.CloseError{Text: string(b)})).Text
		require.True(t, strings.HasPrefix(string(b), cut))
		require.Greater(t, len(cut), min(len(b), transport.MaxCloseText)-utf8.UTFMax)
		require.True(t, utf8.ValidString(cut) || !utf8.Valid(b))
	})
}
