package transfers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

// addresses are where a process listens, for clients and for the other server.
type addresses struct{ Game, Peers string }

func receiver(srv *netserver.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answers := make(chan []byte, 1)
		message, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20))
		if err == nil {
			err = srv.ReceiveTransfer(message, func(answer []byte) { answers <- answer })
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_, _ = w.Write(<-answers)
	}
}

func destination(peer addresses) netserver.Destination {
	carrier := http.Client{Timeout: 5 * time.Second}
	return netserver.Destination{
		Address: peer.Game,
		Send: func(message []byte, reply func([]byte)) error {
			go func() {
				response, err := carrier.Post(peer.Peers, "application/octet-stream", bytes.NewReader(message))
				if err != nil {
					return // the server sends it again
				}
				defer response.Body.Close()
				if answer, err := io.ReadAll(response.Body); err == nil && response.StatusCode == http.StatusOK {
					reply(answer)
				}
			}()
			return nil
		},
	}
}

const childVariable = "KAGAMI_TEST_ZONE"

// runZone plays a server that sends its player to the other whenever the client waves. It swaps
// addresses with the other over a pipe.
func runZone(ctx context.Context, t *testing.T, first identity.NetID, in io.Reader, out io.Writer) (ours, theirs addresses, wait func()) {
	srv, err := netserver.New(newSchema(t, false), netserver.Config{IDs: netserver.IDRange{First: first, Last: first + 999}})
	require.NoError(t, err)
	listener, err := kcp.Listen("127.0.0.1:0")
	require.NoError(t, err)
	srv.Accept(listener)
	peers := httptest.NewServer(receiver(srv))
	ours = addresses{listener.Addr().String(), peers.URL}
	require.NoError(t, json.NewEncoder(out).Encode(ours))
	require.NoError(t, json.NewDecoder(in).Decode(&theirs))

	netserver.Predict(srv, step)
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, new(hero)) })
	netserver.Handle(srv, func(c *netserver.Conn, _ wave) error { return srv.Transfer(c, destination(theirs), nil) })
	netserver.HandleCommand(srv, func(c *netserver.Conn, h *hero, m earn) error {
		if h.Gold.Set(h.Gold.Get() + 1); int(h.Gold.Get()) != m.N {
			c.Kick(1, "a command was lost or repeated")
		}
		return nil
	})
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer peers.Close()
		assert.NoError(t, srv.Run(ctx, nil))
	}()
	return ours, theirs, func() { <-done }
}

func TestBetweenTwoProcessesOverKCP(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if os.Getenv(childVariable) != "" {
		_, _, wait := runZone(ctx, t, 1001, os.Stdin, os.Stdout)
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
		wait()
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env, child.Stderr = append(os.Environ(), childVariable+"=1"), os.Stderr
	toChild, err := child.StdinPipe()
	require.NoError(t, err)
	fromChild, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	ours, _, wait := runZone(ctx, t, 1, fromChild, toChild)
	defer func() {
		cancel()
		wait()
		assert.NoError(t, errors.Join(toChild.Close(), child.Wait()))
	}()
	playAcross(ctx, t, ours.Game, 6)
}

func playAcross(ctx context.Context, t *testing.T, address string, crossings int) {
	cl, err := netclient.New(newSchema(t, false), netclient.Config{})
	require.NoError(t, err)
	defer cl.Close()
	cl.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			return nil, errors.New("it is not one of our servers")
		}
		return []transport.Dialer{kcp.Dialer(address)}, nil
	})
	var player *hero
	var pauses []time.Duration
	var lastTick uint64
	sent, lastFrame := 0, time.Now()
	netclient.Predict(cl, step, func(*hero) input { return input{1} })
	netclient.OnLocalPlayer(cl, func(h *hero, local bool) {
		if local {
			assert.Nil(t, player, "the struct is kept")
			player = h
			assert.NoError(t, cl.Send(wave{}))
		}
	})
	cl.OnTransfer(func() {
		if pauses = append(pauses, time.Since(lastFrame).Round(ms)); len(pauses) < crossings {
			assert.NoError(t, cl.Send(wave{}))
		}
	})
	require.NoError(t, cl.Connect(kcp.Dialer(address)))
	for len(pauses) < crossings || int(player.Gold.Get()) < sent {
		require.NoError(t, errors.Join(cl.Tick(), ctx.Err()))
		if cl.TickNumber() != lastTick {
			lastTick, lastFrame = cl.TickNumber(), time.Now()
		}
		if player != nil && len(pauses) < crossings {
			sent++
			require.NoError(t, cl.Command(player, earn{sent}))
		}
		time.Sleep(4 * ms)
	}
	t.Logf("%d commands; from the source's last frame to the target's first: %v", sent, pauses)
}
