package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
)

func TestTheCommand(t *testing.T) {
	fixture.SkipIfShort(t)
	program := filepath.Join(t.TempDir(), "kagamigen.exe")
	require.NoError(t, command("go", "build", "-o", program, ".").Run())
	run := func(dir string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	const sample = "../internal/sample"

	t.Run("writes a library's schema, and checks it", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "new folder", "schema.json")
		args := []string{"-json", path, "-as", "sample.Color=uint8", "-input", "*Hero=Input"}
		out, err := run(sample, args...)
		require.NoError(t, err, out)
		assert.Equal(t, read("../testdata/sample.json"), read(path))

		out, err = run(sample, append(args, "-check")...)
		assert.NoError(t, err, out)
		out, err = run(sample, append(args, "-check", "-rooms")...)
		assert.Error(t, err)
		assert.Contains(t, out, "schema.json is out of date")
		assert.Equal(t, read("../testdata/sample.json"), read(path))
	})
	t.Run("reaches into a main package", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "schema.json")
		out, err := run("testdata/program", "-json", path, "-schema", "schema", "-as", "netip.Addr=[16]byte")
		require.NoError(t, err, out)
		assert.Contains(t, read(path), `"length": 16`)
	})
	t.Run("says what is wrong, and writes nothing", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "schema.json")
		for want, args := range map[string][]string{
			"-as sample.Color=Shape":       {"-json", path},
			"-schema:1: undefined: Absent": {"-json", path, "-schema", "Absent"},
			"want two Go types":            {"-json", path, "-input", "Hero"},
			"with -ts, -cs or -json":       nil,
		} {
			out, err := run(sample, args...)
			assert.Error(t, err)
			assert.Contains(t, out, want)
			assert.NoFileExists(t, path)
		}
	})
}
