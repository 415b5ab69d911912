//go:build unix

package faults_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netserver/cluster/embedded"
)

// serverVariable makes the test's program a NATS server. It holds the server's launch, as JSON.
const serverVariable = "KAGAMI_FAULTS_NATS"

var serverAttributes syscall.SysProcAttr

type launch struct {
	Address, Dir string
	File         string // the configuration of a cluster's server. Without it, the embedded one runs
	Relay        string // another address, which adds Delay
	Delay        time.Duration
}

func runIfServer() {
	text := os.Getenv(serverVariable)
	if text == "" {
		return
	}
	if err := serve(text); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // which ends with the parent
	os.Exit(0)
}

func serve(text string) error {
	var l launch
	err := json.Unmarshal([]byte(text), &l)
	if err != nil {
		return err
	}
	if l.File != "" {
		err = serveConfigured(l.File)
	} else {
		_, err = embedded.Start(embedded.Config{Dir: l.Dir, Address: l.Address})
	}
	return errors.Join(err, relay(l.Relay, l.Address, l.Delay))
}

func serveConfigured(file string) error {
	options, err := natsserver.ProcessConfigFile(file)
	if err != nil {
		return err
	}
	s, err := natsserver.NewServer(options)
	if err == nil {
		s.ConfigureLogger()
		s.Start()
	}
	return err
}

// A server is a NATS process that can be started again, with the same address and data.
type server struct {
	launch
	command []string
	monitor string // the address of its HTTP pages
	log     *os.File

	process *os.Process
	ended   chan struct{}
}

func (s *server) start() error {
	text, err := json.Marshal(s.launch)
	if err != nil {
		return err
	}
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = append(os.Environ(), serverVariable+"="+string(text)), s.log, &serverAttributes
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	started, ended := make(chan error), make(chan struct{})
	go func() {
		defer close(ended)
		runtime.LockOSThread() // Pdeathsig goes by the thread that starts the process
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // it ends by a kill
		}
	}()
	err = <-started
	s.process, s.ended = cmd.Process, ended
	return err
}

// kill returns once the process has gone. It works on a paused one too.
func (s *server) kill() {
	if s.process != nil {
		_ = s.process.Kill() // it may have ended already
		<-s.ended
	}
}

// reserveAddress returns a loopback address that a server can listen on again after a kill. An open
// connection keeps the system from giving the port to another program meanwhile.
func reserveAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	dialed, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	accepted, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cmp.Or(dialed.Close(), accepted.Close())) })
	return listener.Addr().String()
}
