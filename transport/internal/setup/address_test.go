package setup

import (
	"crypto/tls"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kinds = []Kind{KCP, TCP, WS}

func TestEveryTransportReadsTheSameSpellings(t *testing.T) {
	for _, kind := range kinds {
		o, scheme := Options{Kind: kind}, strings.ToUpper(string(kind))+"://"
		for text, want := range map[string]struct{ listen, dial string }{
			"7777":                      {":7777", "localhost:7777"},
			":7777":                     {":7777", "localhost:7777"},
			"*:7777":                    {":7777", "localhost:7777"},
			"0.0.0.0:7777":              {"0.0.0.0:7777", "localhost:7777"},
			"[::]:7777":                 {"[::]:7777", "localhost:7777"},
			"\t game.example:7777\r\n":  {"game.example:7777", "game.example:7777"},
			"my_host-1.example.:7777":   {"my_host-1.example.:7777", "my_host-1.example.:7777"},
			"[fe80::1%eth0]:7777":       {"[fe80::1%eth0]:7777", "[fe80::1%eth0]:7777"},
			scheme + "[::1]:7777/":      {"[::1]:7777", "[::1]:7777"},
			scheme + "192.0.2.1:7777":   {"192.0.2.1:7777", "192.0.2.1:7777"},
			scheme + "[fe80::1%25a]:77": {"[fe80::1%a]:77", "[fe80::1%a]:77"},
		} {
			listen, err := o.ListenAddress(text)
			require.NoError(t, err)
			assert.Equal(t, want.listen, listen)
			target, err := o.parseTarget(text)
			require.NoError(t, err)
			assert.Equal(t, want.dial, target.String())
		}
		for text, want := range map[string]string{"": "", ":": ":0", "localhost:": "localhost:0", "0": ":0"} {
			listen, err := o.ListenAddress(text)
			require.NoError(t, err)
			assert.Equal(t, want, listen)
		}
	}
}

func TestEveryTransportSaysWhatIsWrong(t *testing.T) {
	for _, kind := range kinds {
		o := Options{Kind: kind}
		for text, want := range map[string]string{
			"77777":           "1 to 65535",
			"localhost:-1":    "1 to 65535",
			"localhost:77 77": "1 to 65535",
			"::1":             "brackets",
			"::1:7777":        "brackets",
			"[::1:7777":       "brackets",
			"127.0.0.1.7777":  "not a host name or an IP address",
			"300.0.0.1:7777":  "not a host name or an IP address",
			"localhost 7777":  "not a host name or an IP address",
			"a,b:7777":        "not a host name or an IP address",
			"ftp://host:7777": string(kind) + "://",
			"/play":           "no host",
			"*":               "missing port",
			"a:secret@b:x y":  `"...@b:x y"`,
		} {
			_, err := o.ListenAddress(text)
			assert.ErrorContains(t, err, want, "%s %s", kind, text)
			_, err = o.parseTarget(text)
			assert.ErrorContains(t, err, want, "%s %s", kind, text)
		}
		_, err := o.parseTarget("")
		assert.ErrorContains(t, err, "no host or port")
		_, err = o.ListenAddress("localhost")
		assert.ErrorContains(t, err, "missing port")
	}
}

func TestAddressOfAnotherTransportIsNamed(t *testing.T) {
	_, err := Options{Kind: KCP}.parseTarget("wss://example.com")
	assert.ErrorContains(t, err, "is for the transport ws")
	_, err = Options{Kind: TCP}.parseTarget("example.com:7777/play")
	assert.ErrorContains(t, err, "only a WebSocket address")
	_, err = Options{Kind: TCP}.parseTarget("example.com")
	assert.ErrorContains(t, err, "missing port")
	_, err = Options{Kind: WS}.ListenAddress("wss://localhost:7777")
	assert.ErrorContains(t, err, "Config.TLS is not set")
}

func TestWebSocketKeepsTheRestOfItsURL(t *testing.T) {
	for text, want := range map[string]string{
		"7777/play":                          "ws://localhost:7777/play",
		"example.com":                        "ws://example.com",
		"[::1]":                              "ws://[::1]",
		"https://example.com/a%2Fb?room=1":   "wss://example.com/a%2Fb?room=1",
		"example.com/play?from=https://else": "ws://example.com/play?from=https://else",
		"ws://user:pass@example.com:80?a=@":  "ws://user:pass@example.com:80?a=@",
	} {
		target, err := Options{Kind: WS}.parseTarget(text)
		require.NoError(t, err)
		assert.Equal(t, want, target.URL.String())
	}
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"7777", "udp://[::1%25x]:53/", "https://u:p@example.com/a?b#c", "*:http"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, o := range []Options{{Kind: KCP}, {Kind: TCP}, {Kind: WS}, {Kind: WS, TLS: new(tls.Config)}} {
			if listen, err := o.ListenAddress(text); err == nil && listen != "" {
				_, _, err := net.SplitHostPort(listen)
				require.NoError(t, err)
			}
			target, err := o.parseTarget(text)
			if err != nil {
				continue
			}
			require.NotEmpty(t, target.Host)
			if o.Kind != WS {
				require.NotZero(t, target.Port)
				continue
			}
			u, err := url.Parse(target.URL.String())
			require.NoError(t, err)
			require.Equal(t, target.Host, u.Hostname())
			require.True(t, u.Scheme == "wss" || u.Scheme == "ws" && o.TLS == nil)
		}
	})
}
