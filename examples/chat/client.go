package main

import (
	"fmt"
	"io"
	"time"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

// A user is one chat client. Its actions wait until they have put a line on its screen.
type user struct {
	client *netclient.Client
	name   string
	screen io.Writer
	lines  int
}

func newUser(schema *message.Schema, name, password string, screen io.Writer) (*user, error) {
	client, err := netclient.New(schema, netclient.Config{Credentials: []byte(name + ":" + password)})
	if err != nil {
		return nil, err
	}
	u := &user{client: client, name: name, screen: screen}
	client.OnConnect(func() { u.show("logged in") })
	// Quoting keeps another user's control characters out of the terminal.
	netclient.Handle(client, func(m Line) { u.show("%s says %q", m.From, m.Text) })
	return u, nil
}

func (u *user) show(format string, args ...any) {
	fmt.Fprintf(u.screen, "%-4s | %s\n", u.name, fmt.Sprintf(format, args...))
	u.lines++
}

func (u *user) logIn(dialer transport.Dialer) error { return u.await(u.client.Connect(dialer)) }

func (u *user) say(text string) error { return u.await(u.client.Send(Say{Text: text})) }

func (u *user) read() error { return u.await(nil) }

func (u *user) askWho() error {
	return u.await(netclient.Request(u.client, Who{}, func(r Roster, err error) {
		if err != nil {
			u.show("no roster: %v", err)
			return
		}
		u.show("here now: %q", r.Names)
	}))
}

// await ticks the client until it shows something, unless the action failed to start.
// A real program would tick once a frame instead.
func (u *user) await(failure error) error {
	for before := u.lines; failure == nil && u.lines == before; time.Sleep(10 * time.Millisecond) {
		if reason := u.client.Tick(); reason != nil {
			u.show("%v", reason)
		}
	}
	return failure
}
