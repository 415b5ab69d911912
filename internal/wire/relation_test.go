package wire_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/wire"
)

func TestThePageShowsRelationsAsTheyAreWritten(t *testing.T) {
	page, err := os.ReadFile("../../docs/wire.md")
	require.NoError(t, err)
	for _, record := range [][]byte{
		wire.Link{Parent: 7}.Append(nil, 1, &wire.Motion{Q: [3]int64{0, 0, 200}}, wire.Turn{}, 0),
		wire.AppendSpin(nil, 1, &wire.Motion{Q: [3]int64{wire.SpinSteps / 4}, V: [3]int32{256}}, 0),
		wire.AppendSpin(nil, 1, nil, 0),
	} {
		row := fmt.Sprintf("| `% x` |", record)
		assert.Contains(t, string(page), row)
	}
}
