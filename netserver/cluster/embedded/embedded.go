// Package embedded runs a NATS server with JetStream inside the program, so that a cluster needs
// nothing installed. Start it in one process, and connect every node to its URL.
//
// It is one server, so the cluster stops while that process is down. To survive the loss of any
// machine, run three NATS servers of your own instead.
package embedded

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// Config says where a [Server] listens and keeps its data. Only Dir is required.
type Config struct {
	// Dir is the data folder, which is made if it is missing. One Server uses it at a time.
	Dir string
	// Address is the "host:port" to listen on. A port alone, or ":port", means every interface.
	// Any but a loopback address needs credentials. The default is a free port on 127.0.0.1.
	Address string
	// User and Password are credentials, which a client gives with nats.UserInfo.
	User, Password string
	// Token is a credential in their place, which a client gives with nats.Token.
	Token string
	// TLS encrypts every connection. Without it, credentials and the world cross the network in clear.
	TLS *tls.Config
	// SyncAlways puts each write on the disk before it is acknowledged. Without it, a killed
	// process loses no acknowledged write, but a power cut can lose the last two minutes.
	SyncAlways bool
	// Logger gets the server's warnings and errors, and its notices at level Debug.
	// The default is slog.Default().
	Logger *slog.Logger
}

// A Server is a running NATS server. Its methods may be called from any goroutine.
type Server struct {
	nats *server.Server
	lock *flock.Flock
	url  string
}

// Start returns once the server has read its data and takes connections.
func Start(config Config) (*Server, error) {
	s, err := start(config)
	if err != nil {
		return nil, fmt.Errorf("embedded NATS: %w", err)
	}
	return s, nil
}

func start(config Config) (*Server, error) {
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	lock, err := lockDir(config.Dir)
	if err != nil {
		return nil, err
	}
	nats, err := server.NewServer(options)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	log := &logger{to: cmp.Or(config.Logger, slog.Default())}
	nats.SetLogger(log, false, false)
	s := &Server{nats: nats, lock: lock}

	// Start returns when it listens or has given up, and reports a failure only to its logger.
	nats.Start()
	if err := log.started(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	addr, ok := nats.Addr().(*net.TCPAddr)
	if !ok {
		return nil, errors.Join(errors.New("it stopped while it was starting"), s.Close())
	}
	s.url = config.url(addr)
	return s, nil
}

// URL returns what to pass to nats.Connect. It holds no credentials, so it is safe to log.
// For a server on every interface it names 127.0.0.1; other machines use this one's name.
func (s *Server) URL() string { return s.url }

// Close disconnects the clients, and returns once the data is written and the folder is free.
// Calling it again does nothing.
func (s *Server) Close() error {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	return s.lock.Unlock()
}

func (c *Config) options() (*server.Options, error) {
	switch {
	case c.Dir == "":
		return nil, errors.New("Config.Dir must name a data folder")
	case (c.User == "") != (c.Password == ""):
		return nil, errors.New("set both Config.User and Config.Password, or neither")
	case c.User != "" && c.Token != "":
		return nil, errors.New("set Config.User or Config.Token, not both")
	case c.TLS != nil && len(c.TLS.Certificates) == 0 && c.TLS.GetCertificate == nil && c.TLS.GetConfigForClient == nil:
		return nil, errors.New("Config.TLS has no certificate")
	}
	addr, err := net.ResolveTCPAddr("tcp", c.hostPort())
	if err != nil {
		return nil, fmt.Errorf(`Config.Address is not like "127.0.0.1:4222": %w`, err)
	}
	if !addr.IP.IsLoopback() && c.User == "" && c.Token == "" {
		return nil, fmt.Errorf("other machines could reach %q, and read or change the world: "+
			"set Config.User and Config.Password or Config.Token, or use 127.0.0.1", c.Address)
	}
	return &server.Options{
		// The address that was checked, not a name that could resolve differently a second time.
		Host:          (&net.IPAddr{IP: addr.IP, Zone: addr.Zone}).String(),
		Port:          cmp.Or(addr.Port, server.RANDOM_PORT),
		Username:      c.User,
		Password:      c.Password,
		Authorization: c.Token,
		TLSConfig:     c.TLS,
		JetStream:     true,
		StoreDir:      c.Dir,
		SyncAlways:    c.SyncAlways,
		NoSigs:        true, // the program's signals are its own

		DisableJetStreamBanner: true,
	}, nil
}

// hostPort takes the address in the spellings that a URL or a flag gives it.
func (c *Config) hostPort() string {
	address := cmp.Or(strings.TrimSpace(c.Address), "127.0.0.1:0")
	address = strings.TrimSuffix(strings.TrimPrefix(address, "nats://"), "/")
	if _, err := strconv.Atoi(address); err == nil {
		return ":" + address
	}
	return address
}

// url keeps the configured host's name, which a certificate may be for.
func (c *Config) url(listening *net.TCPAddr) string {
	host, _, _ := net.SplitHostPort(c.hostPort())
	if listening.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	scheme := "nats://"
	if c.TLS != nil {
		scheme = "tls://"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(listening.Port))
}

// lockDir keeps a second server out of the folder: NATS does not, and two would corrupt it.
// The system frees the lock when the process dies.
func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "kagami.lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("locking the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("another server is using the data folder %s; connect to that one instead", dir)
	}
	return lock, nil
}
