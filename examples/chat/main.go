// Chat plays a short conversation over loopback: two users log in and talk, a third has the
// wrong password, and one is kicked for shouting.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"time"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/tcp"
)

type (
	// Say is what a user types.
	Say struct{ Text string }
	// Line is what everyone reads. The server fills in From, so nobody can forge it.
	Line struct{ From, Text string }
	// Who asks for a Roster.
	Who struct{}
	// Roster lists those who are logged in.
	Roster struct{ Names []string }
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	schema := message.NewSchema()
	if err := errors.Join(
		message.Register[Say](schema, "say"),
		message.Register[Line](schema, "line"),
		message.Register[Who](schema, "who"),
		message.Register[Roster](schema, "roster"),
	); err != nil {
		return err
	}
	srv, err := newServer(schema)
	if err != nil {
		return err
	}
	// Credentials travel in the clear here. Off loopback, set tcp.Config.TLS.
	listener, err := tcp.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	srv.Accept(listener)

	ctx, stop := context.WithTimeout(context.Background(), 30*time.Second)
	stopped := make(chan error)
	go func() { stopped <- srv.Run(ctx, nil) }()
	err = converse(schema, tcp.Dialer(listener.Addr().String()), out)
	stop()
	return errors.Join(err, <-stopped)
}

func converse(schema *message.Schema, server transport.Dialer, out io.Writer) error {
	fox, foxErr := newUser(schema, "fox", "quick-brown", out)
	owl, owlErr := newUser(schema, "owl", "night-shift", out)
	crow, crowErr := newUser(schema, "crow", "a-wild-guess", out)
	if err := errors.Join(foxErr, owlErr, crowErr); err != nil {
		return err
	}
	defer fox.client.Close()
	return errors.Join(
		fox.logIn(server),
		owl.logIn(server),
		crow.logIn(server),
		fox.say("anyone awake?"),
		owl.read(),
		fox.askWho(),
		owl.say("ALWAYS"),
		fox.askWho(),
	)
}
