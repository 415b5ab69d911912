// Hosted plays a tiny co-operative game. The host's process is the server, and a guest joins
// over KCP on loopback. Both pick up loot, and their bags come with them to the next level.
package main

import (
	"cmp"
	"errors"
	"io"
	"log"
	"os"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

// A Player carries a bag that no other client is sent.
type Player struct {
	identity.Identity
	Bag identity.Map[string, int32] `sync:"owner"`
}

// Loot lies in a level until the player whom it is for takes it.
type Loot struct {
	identity.Identity
	Kind  identity.Var[string]
	Count identity.Var[int32]
	For   identity.Var[identity.Ref[*Player]]
}

// Take is a command to Loot.
type Take struct{}

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	schema := message.NewSchema()
	if err := errors.Join(
		identity.Register[Player](schema, "player"),
		identity.Register[Loot](schema, "loot"),
		message.Register[Take](schema, "take"),
	); err != nil {
		return err
	}
	srv, err := newQuest(schema)
	if err != nil {
		return err
	}
	listener, err := kcp.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	srv.Accept(listener)
	defer srv.Close()

	// The dialler is all that sets the host apart.
	host, hostErr := join(schema, srv.Host(), "host", out)
	guest, guestErr := join(schema, kcp.Dialer(listener.Addr().String()), "guest", out)
	if err := errors.Join(hostErr, guestErr); err != nil {
		return err
	}
	defer host.Close()
	defer guest.Close()

	// A hosting game has a loop of its own, so it ticks the server itself and does not call Run.
	frames := time.NewTicker(time.Second / 30)
	defer frames.Stop()
	for hostErr == nil || guestErr == nil {
		<-frames.C
		if srv.Tick(nil) == nil {
			if err := srv.advance(); err != nil {
				return err
			}
		}
		hostErr, guestErr = host.Tick(), guest.Tick()
		if err := cmp.Or(failure(hostErr), failure(guestErr)); err != nil {
			return err
		}
	}
	return nil
}

// failure returns why a connection ended, unless that is the end of the game.
func failure(reason error) error {
	if errors.Is(reason, transport.ErrShutdown) {
		return nil
	}
	return reason
}
