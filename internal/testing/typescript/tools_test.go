package typescript

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/conformance"
)

// root is the repository, and client the npm package in it.
var (
	root, _ = filepath.Abs("../../..")
	client  = filepath.Join(root, "netclient", "typescript")
)

func tool(name string) string { return filepath.Join(client, "node_modules", ".bin", name) }

// requireTools also opens the package's sources, so that go test caches no result past a change of one.
func requireTools(t testing.TB) {
	t.Helper()
	conformance.Require(t, "KAGAMI_TYPESCRIPT", "node", "npm", tool("esbuild"), tool("terser"))
	read(t, client, "build.mjs")
	for _, folder := range []string{"src", "test"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(client, folder), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				read(t, path)
			}
			return err
		}))
	}
}

// bundle builds one of the package's test programs on the package as it is published, and returns its path.
func bundle(t testing.TB, source string) string {
	run(t, client, "node", "build.mjs")
	program := filepath.Join(t.TempDir(), "program.mjs")
	// The package ws is CommonJS, and requires Node's modules.
	const banner = `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`
	run(t, client, tool("esbuild"), source, "--bundle", "--format=esm", "--platform=node",
		"--alias:@kagami/client=./dist/index.js", "--banner:js="+banner, "--outfile="+program)
	require.NotContains(t, read(t, program), "// src/", "the program has the client's sources, and not its build")
	return program
}

// run returns what a program prints, and fails the test if that fails.
func run(t testing.TB, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-mod=mod -buildvcs=false", "NO_COLOR=1", "FORCE_COLOR=0")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %v:\n%s", name, args, out)
	return string(out)
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

// write puts files in a folder, by their paths in it.
func write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
}
