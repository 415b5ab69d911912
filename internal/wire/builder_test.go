package wire

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAppendUvarintEvenlyAgreesWithTheStandardOne(t *testing.T) {
	for shift := range 64 {
		for _, v := range []uint64{1<<shift - 1, 1 << shift, 0x9e3779b97f4a7c15 >> shift} {
			require.Equal(t, binary.AppendUvarint([]byte{7}, v), appendUvarintEvenly([]byte{7}, v), "%#x", v)
		}
	}
}
