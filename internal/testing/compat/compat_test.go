package compat

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/compat/game"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

func TestAClientEndsWithTheRightWorld(t *testing.T) {
	client := os.Getenv("KAGAMI_RELEASED_CLIENT")
	if client == "" {
		t.Log("KAGAMI_RELEASED_CLIENT is not set, so the client is today's; .ci/compat builds the released one")
		client = filepath.Join(t.TempDir(), "client.exe")
		out, err := exec.CommandContext(t.Context(), "go", "build", "-o", client, "./client").CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	https := httptest.NewTLSServer(nil) // for its certificate
	https.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: https.Certificate().Raw}))

	const addr = "127.0.0.1:0"
	for name, listen := range map[string]func(*tls.Config) (transport.Listener, error){
		"kcp": func(c *tls.Config) (transport.Listener, error) { return kcp.Config{TLS: c}.Listen(addr) },
		"tcp": func(c *tls.Config) (transport.Listener, error) { return tcp.Config{TLS: c}.Listen(addr) },
		"ws":  func(c *tls.Config) (transport.Listener, error) { return ws.Config{TLS: c}.Listen(addr) },
	} {
		for certificate, config := range map[string]*tls.Config{"": nil, certificate: {Certificates: https.TLS.Certificates}} {
			t.Run(fmt.Sprintf("%s,tls=%t", name, config != nil), func(t *testing.T) {
				t.Parallel()
				listener, err := listen(config)
				require.NoError(t, err)
				w := newWorld(t)
				w.Accept(listener)
				got := w.serve(client, "-transport", name, "-addr", listener.Addr().String(), "-certificate", certificate)
				w.check(got)
			})
		}
	}
}

// serve ticks until the client has exited, and returns its report.
func (w *world) serve(client string, args ...string) (report game.Report) {
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, client, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	exited := make(chan error, 1)
	go func() { exited <- cmd.Run() }()
	for ticks := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ticks:
			w.tick()
		case err := <-exited:
			require.NoError(w.t, err, "%s", &stderr)
			require.NoError(w.t, json.Unmarshal(stdout.Bytes(), &report))
			return report
		}
	}
}

func (w *world) check(got game.Report) {
	require.Greater(w.t, len(w.want.Units), 20)
	assert.EqualValues(w.t, game.Calls, w.player.Aim.Get(), "the owner's last write")
	assert.EqualValues(w.t, game.Calls, w.player.Position().X, "the owner's last move")
	for id, u := range got.Units {
		want := w.want.Units[id]
		off := u.Position.Sub(want.Position)
		assert.LessOrEqual(w.t, max(math.Abs(off.X), math.Abs(off.Y), math.Abs(off.Z)), 0.01, "the position of %d", id)
		assert.InDelta(w.t, 0, math.Remainder(u.Yaw-want.Yaw, 2*math.Pi), math.Pi/360, "the yaw of %d", id)
		u.Position, u.Yaw = want.Position, want.Yaw
		got.Units[id] = u
	}
	assert.Equal(w.t, *w.want, got)
}
