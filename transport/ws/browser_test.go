//go:build unix && !race

// The race detector cannot see into a browser.

package ws_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/browser"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/ws"
)

const page = `<script src="wasm_exec.js"></script><script>
const go = new Go();
WebAssembly.instantiateStreaming(fetch("page.wasm"), go.importObject).then(wasm => go.run(wasm.instance));
</script>`

// Firefox looks up no name, and waits 1 s for a closing handshake instead of 20.
const firefoxSettings = `user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.proxy.type", 0);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("network.websocket.timeout.close", 1);`

func TestInChromium(t *testing.T) {
	path := browser.Path(t)
	playScenes(t, func(_ *testing.T, profile, url string) *exec.Cmd {
		cmd := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server",
			"--disable-background-networking", "--disable-component-update", "--disable-sync",
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+profile, url)
		if os.Geteuid() == 0 {
			cmd.Args = append(cmd.Args, "--no-sandbox") // it cannot start its sandbox as root
		}
		return cmd
	})
}

func TestInFirefox(t *testing.T) {
	path, err := exec.LookPath(os.Getenv("KAGAMI_FIREFOX"))
	if os.Getenv("KAGAMI_FIREFOX") == "" {
		t.Skip("this test needs KAGAMI_FIREFOX to name the browser's command")
	}
	require.NoError(t, err)
	playScenes(t, func(t *testing.T, profile, url string) *exec.Cmd {
		require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600))
		return exec.Command(path, "--headless", "--no-remote", "--profile", profile, url)
	})
}

// A launcher returns the command that opens url, with its files in the folder profile.
type launcher func(t *testing.T, profile, url string) *exec.Cmd

func playScenes(t *testing.T, b launcher) {
	t.Parallel()
	files := buildPage(t)
	t.Run("the page outlives a silent link", func(t *testing.T) {
		s := openSite(t, b, files, "silence")
		s.echo(t)
		s.socket.last.Load().silent.Store(true)
		assert.Equal(t, "timed out", s.report(t))
		assert.Equal(t, "alive", s.report(t))
	})
	t.Run("failed dials do not block the next", func(t *testing.T) {
		s := openSite(t, b, files, "redial")
		assert.Equal(t, "timed out", s.report(t))
		require.Equal(t, "network failure", s.report(t))
		s.echo(t).Close(&transport.CloseError{Reason: transport.ErrKicked})
		assert.Equal(t, "kicked", s.report(t))
	})
	t.Run("leaving the page is an ordinary close", func(t *testing.T) {
		s := openSite(t, b, files, "leave")
		assert.ErrorIs(t, await.End(t, await.Accept(t, s.ln)), transport.ErrClosed)
	})
}

func buildPage(t *testing.T) (dir string) {
	dir = t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir, "page.wasm"), "./testdata/page")
	build.Env = append(build.Environ(), "GOOS=js", "GOARCH=wasm")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"), filepath.Join(dir, "wasm_exec.js")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte(page), 0o600))
	return dir
}

// A site serves the page and its WebSockets to one browser.
type site struct {
	ln      *ws.Listener
	socket  *breakableSocket
	reports chan string
}

func openSite(t *testing.T, b launcher, files, scene string) *site {
	ln, err := ws.Config{Limits: transport.Limits{CloseTimeout: 500 * time.Millisecond}}.Handler()
	require.NoError(t, err)
	mux := http.NewServeMux()
	server := httptest.NewUnstartedServer(mux)
	s := &site{ln: ln, socket: &breakableSocket{Listener: server.Listener}, reports: make(chan string, 10)}
	mux.Handle("/", http.FileServer(http.Dir(files)))
	mux.HandleFunc("/play", func(w http.ResponseWriter, r *http.Request) {
		s.socket.last.Store(r.Context().Value(http.LocalAddrContextKey).(breakableAddr).conn)
		ln.ServeHTTP(w, r)
	})
	mux.HandleFunc("/hang", func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	mux.HandleFunc("/report", func(_ http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		s.reports <- string(text)
	})
	server.Listener = s.socket
	server.Start()
	t.Cleanup(server.Close)
	t.Cleanup(func() { require.NoError(t, ln.Close()) })

	profile := t.TempDir()
	cmd := b(t, profile, server.URL+"/#"+scene)
	cmd.Env = append(cmd.Environ(), "HOME="+profile)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stderr, cmd.WaitDelay = io.Discard, 5*time.Second // so Wait also waits for the browser's other processes
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	return s
}

func (s *site) report(t *testing.T) string {
	t.Helper()
	await.Until(t, "the page's report", func() bool { return len(s.reports) > 0 })
	return <-s.reports
}

// echo accepts the page's connection, and has it return a payload of several messages.
func (s *site) echo(t *testing.T) transport.Conn {
	c, payload := await.Accept(t, s.ln), bytes.Repeat([]byte("kagami!"), 30_000)
	await.Send(t, c, transport.Reliable, payload)
	require.True(t, bytes.Equal(payload, await.Packet(t, c).Payload))
	return c
}

type breakableSocket struct {
	net.Listener
	last atomic.Pointer[breakableConn] // of the latest WebSocket
}

func (s *breakableSocket) Accept() (net.Conn, error) {
	c, err := s.Listener.Accept()
	return &breakableConn{Conn: c}, err
}

// A breakableConn loses everything once it is silent.
type breakableConn struct {
	net.Conn
	silent atomic.Bool
}

// A breakableAddr leads from a request to its connection.
type breakableAddr struct {
	net.Addr
	conn *breakableConn
}

func (c *breakableConn) LocalAddr() net.Addr { return breakableAddr{c.Conn.LocalAddr(), c} }

func (c *breakableConn) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || !c.silent.Load() {
			return n, err
		}
	}
}

func (c *breakableConn) Write(p []byte) (int, error) {
	if c.silent.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}
