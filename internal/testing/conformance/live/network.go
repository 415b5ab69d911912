package live

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

const (
	latency = 15 * time.Millisecond
	jitter  = 10 * time.Millisecond
	loss    = 0.1
	// repair is how late a stream's bytes are when their packet is lost.
	repair = 2*latency + 50*time.Millisecond
)

// A port is a listener behind a bad link.
type port struct {
	transport.Listener
	url string
	// cut makes the open connections fail, and restore lets new ones through.
	cut, restore func()
}

func listen(scheme string, secure *tls.Config) (*port, error) {
	const loopback = "127.0.0.1:0"
	if scheme == "kcp" {
		link, err := linksim.New(linksim.Config{Latency: latency, Jitter: jitter, Loss: loss, Duplicate: 0.02, Reorder: 0.02})
		if err != nil {
			return nil, err
		}
		l, err := kcp.Config{TLS: secure, ListenPacket: link.ListenPacket}.Listen(loopback)
		if err != nil {
			return nil, err
		}
		return &port{l, fmt.Sprint("kcp://", l.Addr()), link.Cut, link.Restore}, nil
	}
	socket, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	lossy := &lossyListener{Listener: socket}
	p := &port{url: fmt.Sprint(scheme, "://", socket.Addr()), cut: lossy.cut, restore: func() {}}
	if scheme == "tcp" {
		p.Listener, err = tcp.Config{TLS: secure}.ListenOn(lossy)
	} else {
		p.Listener, err = ws.Config{TLS: secure}.ListenOn(lossy)
	}
	return p, err
}

// A lossyListener relays its connections with the delays that lag and loss give to TCP.
type lossyListener struct {
	net.Listener
	mu      sync.Mutex
	sockets []net.Conn
}

// A relayed is the server's end of a relay.
type relayed struct {
	net.Conn
	socket net.Conn
}

func (r relayed) RemoteAddr() net.Addr { return r.socket.RemoteAddr() }

func (l *lossyListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sockets = append(l.sockets, socket)
	inner, outer := net.Pipe()
	go relay(socket, outer)
	go relay(outer, socket)
	return relayed{inner, socket}, nil
}

func (l *lossyListener) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, socket := range l.sockets {
		socket.Close()
	}
}

// relay copies until from ends, and then closes to.
func relay(from, to net.Conn) {
	type chunk struct {
		bytes []byte
		due   time.Time
	}
	chunks := make(chan chunk, 1024)
	defer close(chunks)
	go func() {
		defer to.Close()
		for c := range chunks {
			time.Sleep(time.Until(c.due))
			_, _ = to.Write(c.bytes) // the other direction sees the end
		}
	}()
	for {
		bytes := make([]byte, 1400)
		n, err := from.Read(bytes)
		if err != nil {
			return
		}
		delay := latency + mathrand.N(jitter)
		if mathrand.Float64() < loss {
			delay += repair
		}
		chunks <- chunk{bytes[:n], time.Now().Add(delay)}
	}
}

// newCertificate returns a server's settings, and writes the certificate for a client to trust.
// It is ECDSA, since Mono cannot verify Ed25519.
func newCertificate(path string) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "127.0.0.1"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	return config, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
}
