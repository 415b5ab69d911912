package transport_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/frame"
)

// documented returns the bytes in a row of the golden vectors.
func documented(t *testing.T, names ...string) (stream []byte) {
	doc, err := os.ReadFile("../docs/wire-transports.md")
	require.NoError(t, err)
	for _, name := range names {
		_, rest, found := strings.Cut(string(doc), "| "+name+" | `")
		require.True(t, found, name)
		digits, _, _ := strings.Cut(rest, "`")
		var b []byte
		_, err := fmt.Sscanf(strings.ReplaceAll(digits, " ", ""), "%x", &b)
		require.NoError(t, err)
		stream = append(stream, b...)
	}
	return stream
}

func TestDocumentedStreamIsTheRealOne(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"tcp", "ws"} {
		t.Run(kind, func(t *testing.T) {
			ln, _ := network{kind: kind}.start(t)
			raw := dialRaw(t, kind, ln.Addr().String())
			defer raw.Close()
			require.NoError(t, raw.SetDeadline(time.Now().Add(time.Minute)))
			for _, b := range documented(t, "greeting", "reliable `hi`", "unreliable `yo`") {
				_, err := raw.Write([]byte{b}) // message boundaries mean nothing
				require.NoError(t, err)
			}
			server := await.Accept(t, ln)
			for range 2 {
				p := await.Packet(t, server)
				require.NoError(t, server.Send(p.Channel, p.Payload))
			}
			server.Flush()

			greeting := make([]byte, 5)
			_, err := io.ReadFull(raw, greeting)
			require.NoError(t, err)
			assert.Equal(t, documented(t, "greeting"), greeting)
			var unread []byte
			expect := func(name string) {
				for want := documented(t, name); ; {
					kind, _, size, _ := frame.Cut(unread)
					if size == 0 {
						unread = append(unread, 0)
						_, err := io.ReadFull(raw, unread[len(unread)-1:])
						require.NoError(t, err)
						continue
					}
					got := unread
					if unread = nil; kind != frame.Receipt || string(got) == string(want) {
						require.Equal(t, want, got)
						return
					}
				}
			}
			expect("reliable `hi`")
			expect("unreliable `yo`")
			expect("receipt for 6 bytes")
			server.Close(&transport.CloseError{Reason: transport.ErrKicked, Code: 7, Text: "bye"})
			expect("close: kicked, code 7, `bye`")
		})
	}
}

func dialRaw(t *testing.T, kind, addr string) net.Conn {
	if kind == "tcp" {
		c, err := net.Dial("tcp", addr)
		require.NoError(t, err)
		return c
	}
	c, _, err := websocket.Dial(t.Context(), "ws://"+addr, nil)
	require.NoError(t, err)
	return websocket.NetConn(t.Context(), c, websocket.MessageBinary)
}
