package kcp

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/kcp/internal/arq"
)

var (
	goldenNonce  = id{1, 2, 3, 4, 5, 6, 7, 8}
	goldenToken  = id{0xa1, 0xa2, 0xa3, 0xa4, 0xa5, 0xa6, 0xa7, 0xa8}
	goldenCookie = cookie([]byte("cccccccccccccccccccccccc"))
	goldenFrames = frame.Append(nil, frame.Unreliable, []byte("yo"))
	goldenStream = frame.Append(nil, frame.Reliable, []byte("hi"))
)

func goldenDatagrams() map[string][]byte {
	client, server := arq.New(), arq.New()
	client.Ping(time.Second, time.Second)
	ping := client.Pack(nil, time.Second)
	server.Input(ping, 0, nil)
	return map[string][]byte{
		"challenge":       appendEnvelope(nil, kindChallenge, goldenToken, goldenCookie[:]),
		"response":        respond(goldenCookie, goldenNonce).append(appendEnvelope(nil, kindResponse, goldenToken, nil)),
		"ping":            appendEnvelope(nil, kindData, goldenToken, data{segments: ping}.append(nil)),
		"acknowledgement": appendEnvelope(nil, kindData, goldenToken, data{segments: server.Pack(nil, 20*time.Millisecond)}.append(nil)),
		"first hello":     appendEnvelope(nil, kindHello, goldenNonce, hello{version: frame.Version}.append(nil)),
		"cookie":          appendEnvelope(nil, kindCookie, goldenNonce, goldenCookie[:]),
		"second hello":    appendEnvelope(nil, kindHello, goldenNonce, hello{version: frame.Version, cookie: goldenCookie}.append(nil)),
		"welcome":         appendEnvelope(nil, kindWelcome, goldenNonce, goldenToken[:]),
		"empty data":      appendEnvelope(nil, kindData, goldenToken, data{}.append(nil)),
		"reliable data":   appendEnvelope(nil, kindData, goldenToken, push(0, goldenStream)),
		"unreliable data": appendEnvelope(nil, kindData, goldenToken, data{serial: 1, frames: goldenFrames}.append(nil)),
		"reset":           appendEnvelope(nil, kindReset, goldenToken, frame.AppendReason(nil, &transport.CloseError{Reason: transport.ErrTimeout})),
	}
}

func TestDocumentedDatagramsAreTheRealOnes(t *testing.T) {
	doc, err := os.ReadFile("../../docs/wire-transports.md")
	require.NoError(t, err)
	golden := goldenDatagrams()
	for name, datagram := range golden {
		row := fmt.Sprintf("| %s | `% x` |", name, datagram)
		assert.True(t, strings.Contains(string(doc), row), "the document lacks %s", row)
	}
	simulate(t, func(t *testing.T, w *world) {
		ln, _ := w.start()
		p := w.rawPeer()
		p.connect()
		server := await.Accept(t, ln)
		p.ask(p.data(golden["reliable data"][envelopeSize:]))
		p.ask(p.data(golden["unreliable data"][envelopeSize:]))
		p.ask(appendEnvelope(nil, kindReset, p.token, golden["reset"][envelopeSize:]))
		assert.Equal(t, "hi", string(await.Packet(t, server).Payload))
		assert.Equal(t, "yo", string(await.Packet(t, server).Payload))
		assert.ErrorIs(t, await.End(t, server), transport.ErrTimeout)
	})
}

func FuzzEnvelope(f *testing.F) {
	for _, datagram := range goldenDatagrams() {
		f.Add(datagram)
	}
	f.Fuzz(func(t *testing.T, datagram []byte) {
		e, ok := parseEnvelope(datagram)
		if !ok {
			return
		}
		require.Equal(t, datagram, appendEnvelope(nil, e.kind, e.id, e.body))
		require.NotNil(t, parseReset(e.body))
		if d, ok := parseData(e.body); ok {
			require.Equal(t, e.body, d.append(nil))
		}
		if r, ok := parseResponse(e.body); ok {
			require.Equal(t, e.body, r.append(nil))
		}
		if h, ok := parseHello(e.body); ok {
			again, _ := parseHello(h.append(nil))
			require.Equal(t, h, again)
			require.False(t, newCookieJar().valid(h.cookie, serverAddr, e.id, 0))
		}
	})
}

// checkingHost checks that whatever a conn sends is well formed.
type checkingHost struct{ t *testing.T }

func (checkingHost) serviceSoon(c *conn)        { c.service() }
func (checkingHost) serviceAt(*conn, time.Time) {}
func (checkingHost) release(*conn)              {}

func (h checkingHost) write(datagram []byte, _ route) {
	e, ok := parseEnvelope(datagram)
	require.True(h.t, ok)
	if e.kind == kindData {
		d, ok := parseData(e.body)
		require.True(h.t, ok)
		require.True(h.t, arq.Valid(d.segments))
	}
}

// FuzzConn feeds datagrams from a peer that knows the token to a connection with data in flight.
func FuzzConn(f *testing.F) {
	ack := func(sn, una byte) []byte {
		return data{segments: (&[arq.HeaderSize]byte{4: 82, 7: 1, 12: sn, 16: una})[:]}.append(nil)
	}
	f.Add(push(1, goldenStream), push(0, goldenStream), ack(1, 2))
	f.Add(ack(2, 0), data{serial: 1, frames: goldenFrames}.append(nil), ack(3, 200))
	f.Add(push(0, []byte{0xfc, 0xff, 0x03}), push(1, goldenStream), push(0, goldenStream))
	f.Add(push(0, frame.AppendClose(nil, refuseTLS)), []byte{}, []byte{0, 0})
	limits, err := setup.ListenerLimits(transport.Limits{ReceiveQueueBytes: 500})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		c := newConn(checkingHost{t}, &limits, nil)
		c.open(route{}, time.Now())
		await.Send(t, c, transport.Reliable, make([]byte, 4*arq.MaxData))
		for _, body := range [][]byte{first, second, third} {
			if e, ok := parseEnvelope(appendEnvelope(nil, kindData, c.token, body)); ok {
				c.input(e)
			}
			c.service()
			require.GreaterOrEqual(t, c.Queued(), 0)
			require.LessOrEqual(t, c.in.Bytes(), limits.ReceiveQueueBytes)
		}
	})
}

// FuzzNewAddress sends datagrams with a connection's token from a port that reads none of the answers.
func FuzzNewAddress(f *testing.F) {
	for _, datagram := range goldenDatagrams() {
		f.Add(datagram[0], datagram[envelopeSize:], false)
		f.Add(datagram[0], datagram[envelopeSize:], true)
	}
	f.Fuzz(func(t *testing.T, k byte, body []byte, reports bool) {
		simulate(t, func(t *testing.T, w *world) {
			w.server.Limits.CloseTimeout = time.Millisecond
			ln, _ := w.start()
			home := w.rawPeer()
			home.connect()
			if reports {
				home.ask(home.data(goldenDatagrams()["ping"][envelopeSize:]))
			}
			server, before := await.Accept(t, ln), ln.Stats().BytesSent
			datagram := appendEnvelope(nil, kind(k), home.token, body)
			w.rawPeer().ask(datagram)
			require.LessOrEqual(t, int(ln.Stats().BytesSent-before), len(datagram))
			require.Equal(t, home.LocalAddr().String(), server.RemoteAddr().String())
			_, received, err := server.Receive()
			require.NoError(t, err)
			require.False(t, received)
		})
	})
}
