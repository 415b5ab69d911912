package codegen_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient/codegen"
	"github.com/kagami/kagami/netclient/codegen/internal/sample"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// sampleOptions go with sample.Schema.
var sampleOptions = []codegen.Option{codegen.As[sample.Color, uint8](), codegen.Input[*sample.Hero, sample.Input]()}

// golden compares got with a file in testdata.
func golden(t *testing.T, name string, got []byte) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		require.NoError(t, os.WriteFile(path, got, 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(want), string(got), "if the change is meant, run this test with -update")
}
