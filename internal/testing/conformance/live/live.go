// Package live plays a driver against real servers, over real sockets on loopback.
package live

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/testing/ports"
	"github.com/kagami/kagami/transport/discovery"
)

// Transports are what [Play] takes.
var Transports = []string{"ws", "wss", "tcp", "tcp+tls", "kcp", "kcp+tls", "lan"}

// limit is far more than a game needs on a busy machine.
const limit = 2 * time.Minute

// Play runs the driver that command makes with some more arguments, and returns what it got wrong.
func Play(ctx context.Context, transport string, command func(ctx context.Context, args ...string) *exec.Cmd) error {
	if !slices.Contains(Transports, transport) {
		return fmt.Errorf("there is no transport %q: use %s", transport, strings.Join(Transports, ", "))
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	scheme, encrypted := strings.CutSuffix(transport, "+tls")
	cmd := command(ctx, "live")
	var secure *tls.Config
	if encrypted || scheme == "wss" {
		dir, err := os.MkdirTemp("", "conformance")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		path := filepath.Join(dir, "certificate.pem")
		if secure, err = newCertificate(path); err != nil {
			return err
		}
		cmd.Args, cmd.Env = append(cmd.Args, path), append(cmd.Environ(), "NODE_EXTRA_CA_CERTS="+path)
	}
	p, err := start(ctx, cmd)
	if err != nil {
		return err
	}
	if transport == "lan" {
		return p.stop(find(p))
	}
	return p.stop(play(ctx, p, scheme, secure))
}

func find(p *process) error {
	port, release, err := ports.Claim()
	if err != nil {
		return err
	}
	defer release()
	config := discovery.Config{Port: port}
	announcer, err := config.Announce("conformance", discovery.Game{Name: "鏡 \"hall\"", Version: "1.0", Players: 3, MaxPlayers: 8, Address: "ws://:7777/play"})
	if err != nil {
		return err
	}
	defer announcer.Close()
	p.do(script.Item{"find", "conformance", config.Port})
	want := script.Item{"found", "鏡 \"hall\"", "1.0", 3, 8, "ws://127.0.0.1:7777/play"}
	if got := <-p.events; got.String() != want.String() {
		return fmt.Errorf("want %v, got %v", want, got)
	}
	return nil
}
