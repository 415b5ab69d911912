//go:build !js

package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// A wasmClient builds package browser, and serves it with the script that runs it. That script
// must come from the Go release that compiled the client, so neither is kept in the repository.
type wasmClient struct {
	wanted chan struct{} // takes the first request
	built  chan struct{} // closed once the rest is set
	files  map[string][]byte
	err    error
}

func newWasmClient() *wasmClient {
	return &wasmClient{wanted: make(chan struct{}), built: make(chan struct{})}
}

// buildOnDemand waits for the first request, since the game's own page needs none of this.
func (c *wasmClient) buildOnDemand(ctx context.Context, out *log.Logger) {
	defer close(c.built)
	select {
	case <-ctx.Done():
		c.err = ctx.Err()
		return
	case <-c.wanted:
	}
	out.Println("Building the WebAssembly client, which is slow the first time...")
	if c.err = c.build(ctx); c.err == nil {
		out.Println("The WebAssembly client is ready.")
	} else if ctx.Err() == nil {
		out.Printf("The WebAssembly client could not be built: %v\nThe game runs on.", c.err)
	}
}

func (c *wasmClient) build(ctx context.Context) error {
	tmp, err := os.MkdirTemp("", "arena")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tmp)
	wasm := filepath.Join(tmp, "arena.wasm")
	if _, err := goTool(ctx, tmp, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", wasm, "./browser"); err != nil {
		return err
	}
	root, err := goTool(ctx, tmp, "env", "GOROOT")
	if err != nil {
		return err
	}
	c.files = map[string][]byte{}
	for _, path := range []string{wasm, filepath.Join(root, "lib", "wasm", "wasm_exec.js")} {
		if c.files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			return err
		}
	}
	return nil
}

// goTool runs the go command for js/wasm in the arena's source directory, and returns its output.
func goTool(ctx context.Context, tmp string, args ...string) (string, error) {
	_, source, _, _ := runtime.Caller(0)
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = filepath.Dir(source), &complaints, time.Second
	cmd.Env = append(cmd.Environ(), "GOOS=js", "GOARCH=wasm", "GOTMPDIR="+tmp)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %s", args[0], strings.TrimSpace(err.Error()+"\n"+complaints.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

// ServeHTTP waits for the build.
func (c *wasmClient) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case c.wanted <- struct{}{}:
		<-c.built
	case <-c.built:
	}
	name := r.PathValue("file")
	switch content, ok := c.files[name]; {
	case c.err != nil:
		http.Error(w, "The WebAssembly client could not be built. The arena's terminal says why.", http.StatusServiceUnavailable)
	case !ok:
		http.NotFound(w, r)
	default:
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}
