//go:build !js

package ws_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport/ws"
)

// refuses reports whether a request from the page at origin is forbidden.
func refuses(ln *ws.Listener, origin string) bool {
	r, w := httptest.NewRequest(http.MethodGet, "http://game.test/play", nil), httptest.NewRecorder()
	r.Header.Set("Origin", origin)
	ln.ServeHTTP(w, r)
	return w.Code == http.StatusForbidden
}

func TestOriginSpellings(t *testing.T) {
	for _, c := range []struct{ pattern, allowed, refused string }{
		{"https://example.com/", "https://example.com", "http://example.com https://example.com.evil.test"},
		{"example.com:443", "https://example.com", "http://example.com https://example.com:8443"},
		{"example.com:80", "http://example.com", "https://example.com"},
		{" HTTPS://Example.com:443/ ", "https://example.com", "http://example.com"},
		{"http://example.com:443", "http://example.com:443", "https://example.com http://example.com"},
		{"wss://example.com", "https://example.com", "http://example.com"},
		{"example.com", "http://example.com https://example.com", "https://example.com:8443 https://a.example.com null"},
		{"*.example.com:443", "https://a.example.com", "https://example.com"},
		{"localhost:*", "http://localhost:5173 http://localhost", "http://localhost.evil.test"},
		{"http://[0::1]:8080", "http://[::1]:8080", "http://1:8080"},
		{`\[::1\]`, "http://[::1]", "http://[::2]"},
		{"[ab].example.com", "https://a.example.com", "https://c.example.com"},
		{"capacitor://localhost", "capacitor://localhost", "http://localhost"},
		{"file://", "file://", "null"},
		{"null", "null", "https://example.com"},
		{"*", "https://example.com null http://GAME.test", ""},
	} {
		ln, _ := mount(t, ws.Config{OriginPatterns: []string{c.pattern}, Logger: quiet})
		for origin := range strings.FieldsSeq(c.allowed + " https://game.test") {
			assert.False(t, refuses(ln, origin), "%q must allow %s", c.pattern, origin)
		}
		for origin := range strings.FieldsSeq(c.refused) {
			assert.True(t, refuses(ln, origin), "%q must refuse %s", c.pattern, origin)
		}
	}
	for pattern, want := range map[string]string{
		"https://example.com/game": "no path",
		"a.test, b.test":           "a pattern of its own",
		".example.com":             `"*.example.com"`,
		"bücher.example":           "xn--",
		":8080":                    "no host",
		"::1":                      "brackets",
		"example.com:https":        "not a number",
		"https:example.com":        "not a number",
	} {
		var log bytes.Buffer
		ln, _ := mount(t, ws.Config{OriginPatterns: []string{pattern, "good.test"}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		assert.Contains(t, strings.ReplaceAll(log.String(), `\"`, `"`), want, pattern)
		assert.False(t, refuses(ln, "https://good.test"))
	}
}

func TestRefusedOriginsAreLoggedAtABoundedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		ln, err := ws.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}.Handler()
		require.NoError(t, err)
		defer ln.Close()
		for range 650 {
			require.True(t, refuses(ln, "https://other.test/"+strings.Repeat("x", 10_000)))
			time.Sleep(100 * time.Millisecond)
		}
		assert.Equal(t, 10+6, strings.Count(log.String(), "origin=https://other.test/"))
		assert.Contains(t, log.String(), "host=game.test")
		assert.Less(t, log.Len(), 10_000)
	})
}

func FuzzOriginPattern(f *testing.F) {
	f.Add("https://*.example.com:443/", "https://a.example.com")
	f.Add("[::1]:80", "http://[::1]")
	f.Fuzz(func(t *testing.T, pattern, origin string) {
		ln, err := ws.Config{OriginPatterns: []string{pattern}, Logger: quiet}.Handler()
		if err != nil {
			return
		}
		defer ln.Close()
		refuses(ln, origin)
		if !strings.ContainsAny(pattern, `*?[\`) && !strings.Contains(strings.ToLower(pattern), "evil.test") {
			require.True(t, refuses(ln, "https://evil.test"))
		}
	})
}
