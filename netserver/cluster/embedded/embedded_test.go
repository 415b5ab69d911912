package embedded_test

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netserver/cluster/embedded"
)

func start(t *testing.T, config embedded.Config) *embedded.Server {
	t.Helper()
	config.Logger = slog.New(slog.DiscardHandler)
	s, err := embedded.Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func connect(t *testing.T, s *embedded.Server, options ...nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect(s.URL(), append(options, nats.Timeout(time.Minute), nats.NoReconnect())...)
	if err == nil {
		t.Cleanup(conn.Close)
	}
	return conn, err
}

func bucket(t *testing.T, s *embedded.Server) jetstream.KeyValue {
	conn, err := connect(t, s)
	require.NoError(t, err)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	require.NoError(t, err)
	kv, err := js.CreateOrUpdateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "world"})
	require.NoError(t, err)
	return kv
}

func TestDataOutlivesTheServer(t *testing.T) {
	for _, sync := range []bool{false, true} {
		config := embedded.Config{Dir: filepath.Join(t.TempDir(), "a new", "földer"), SyncAlways: sync}
		first := start(t, config)
		assert.Equal(t, sync, first.SyncsAlways())
		assert.Regexp(t, `^nats://127\.0\.0\.1:\d+$`, first.URL())
		_, err := bucket(t, first).PutString(t.Context(), "gold", "7")
		require.NoError(t, err)
		require.NoError(t, first.Close())

		second := start(t, config)
		entry, err := bucket(t, second).Get(t.Context(), "gold")
		require.NoError(t, err)
		assert.Equal(t, "7", string(entry.Value()))
	}
}

func TestOnlyLoopbackGoesWithoutCredentials(t *testing.T) {
	for _, address := range []string{":4222", "4222", "0.0.0.0:0", "[::]:4222", "192.0.2.1:4222"} {
		config := embedded.Config{Dir: "data", Address: address}
		assert.ErrorContains(t, config.Check(), "other machines could reach", address)
		config.Token = "secret"
		assert.NoError(t, config.Check(), address)
	}
	for _, address := range []string{"", "localhost:4222", " 127.0.0.1:0 ", "[::1]:4222", "nats://127.0.0.1:4222/"} {
		assert.NoError(t, embedded.Config{Dir: "data", Address: address}.Check(), address)
	}
}

func TestCredentialsAreRequiredOnceSet(t *testing.T) {
	for _, c := range []struct {
		config       embedded.Config
		right, wrong nats.Option
	}{
		{embedded.Config{User: "game", Password: "s@cret:/"}, nats.UserInfo("game", "s@cret:/"), nats.UserInfo("game", "other")},
		{embedded.Config{Token: "s@cret:/"}, nats.Token("s@cret:/"), nats.Token("other")},
	} {
		c.config.Dir = t.TempDir()
		s := start(t, c.config)
		assert.NotContains(t, s.URL(), "cret")
		_, err := connect(t, s)
		assert.ErrorIs(t, err, nats.ErrAuthorization)
		_, err = connect(t, s, c.wrong)
		assert.ErrorIs(t, err, nats.ErrAuthorization)
		_, err = connect(t, s, c.right)
		assert.NoError(t, err)
	}
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate, which is for 127.0.0.1
	certified.Close()
	s := start(t, embedded.Config{Dir: t.TempDir(), TLS: &tls.Config{Certificates: certified.TLS.Certificates}})
	assert.True(t, strings.HasPrefix(s.URL(), "tls://"), s.URL())
	_, err := connect(t, s)
	assert.ErrorContains(t, err, "certificate")

	roots := x509.NewCertPool()
	roots.AddCert(certified.Certificate())
	conn, err := connect(t, s, nats.Secure(&tls.Config{RootCAs: roots}))
	require.NoError(t, err)
	assert.True(t, conn.TLSRequired())
}

func TestStartSaysWhyItCannot(t *testing.T) {
	used, free := t.TempDir(), t.TempDir()
	running := start(t, embedded.Config{Dir: used})
	file := filepath.Join(t.TempDir(), "jetstream")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for want, config := range map[string]embedded.Config{
		"Config.Dir":              {},
		"both Config.User and":    {Dir: free, User: "game"},
		"not both":                {Dir: free, User: "game", Password: "a", Token: "b"},
		"no certificate":          {Dir: free, TLS: &tls.Config{}},
		"missing port":            {Dir: free, Address: "localhost"},
		"making the data folder":  {Dir: file},
		"start JetStream":         {Dir: filepath.Dir(file)},
		"another server is using": {Dir: used},
		"Error listening":         {Dir: free, Address: running.URL()},
	} {
		_, err := embedded.Start(config)
		assert.ErrorContains(t, err, want)
	}
	start(t, embedded.Config{Dir: free}) // a failure left it unlocked
}
