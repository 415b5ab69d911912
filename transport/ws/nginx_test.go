//go:build linux

package ws_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/ports"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/testcert"
	"github.com/kagami/kagami/transport/ws"
)

const nginxConfig = `daemon off; master_process off; pid pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %s ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem;
		%s
	}
}`

func TestManualsNginxBlock(t *testing.T) {
	if _, err := exec.LookPath("nginx"); err != nil {
		t.Skip("this test needs nginx on PATH")
	}
	ln, err := ws.Config{TrustedProxies: []string{"127.0.0.1"}, Logger: quiet}.Listen("127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ln.Close()) })
	serverTLS, clientTLS := testcert.New(t)
	site := "https://" + startNginx(t, ln.Addr(), serverTLS.Certificates[0])

	client, server := await.Pair(t, ln, ws.Config{TLS: clientTLS}.Dialer(site+"/play"))
	server.Close(&transport.CloseError{Reason: transport.ErrKicked})
	assert.ErrorIs(t, await.End(t, client), transport.ErrKicked)

	options := forwardedFor("203.0.113.7") // a forgery
	options.HTTPClient = &http.Client{Transport: &http.Transport{
		TLSClientConfig:   clientTLS,
		DialContext:       (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).DialContext,
		DisableKeepAlives: true,
	}}
	options.HTTPHeader.Set("Origin", site)
	page, status := upgrade(t, site+"/play", options)
	require.Equal(t, http.StatusSwitchingProtocols, status)
	assert.Equal(t, "127.0.0.2:0", greet(t, ln, page).RemoteAddr().String())

	options.HTTPHeader.Set("Origin", "https://other.test")
	_, status = upgrade(t, site+"/play", options)
	assert.Equal(t, http.StatusForbidden, status)
}

// startNginx runs the manual's block in front of game, and returns nginx's address.
func startNginx(t *testing.T, game net.Addr, certificate tls.Certificate) string {
	manual, err := os.ReadFile("../../docs/transports.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(manual)
	require.NotNil(t, block)
	address := ports.Loopback(t)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)

	dir := t.TempDir()
	for name, content := range map[string][]byte{
		"nginx.conf": fmt.Appendf(nil, nginxConfig, address, strings.Replace(string(block[1]), "127.0.0.1:7777", game.String(), 1)),
		"tls.pem": append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	nginx := exec.CommandContext(t.Context(), "nginx", "-e", "stderr", "-p", dir, "-c", "nginx.conf")
	nginx.Stderr = t.Output()
	require.NoError(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })
	await.Until(t, "nginx", func() bool {
		_, err := os.Stat(filepath.Join(dir, "pid")) // written once it listens
		return err == nil
	})
	return address
}
