package main

import (
	"context"
	"crypto/subtle"
	"fmt"
	"slices"
	"strings"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

// The game's own codes, which reach the client with a refusal or a kick.
const (
	codeBadLogin = iota + 1
	codeShouting
)

const maxLineBytes = 500

// passwords stands in for a database, which would hold hashes.
var passwords = map[string]string{"fox": "quick-brown", "owl": "night-shift", "crow": "shiny-things"}

// An account is the session of a user who has logged in.
type account struct{ name string }

func nameOf(c *netserver.Conn) string { return c.Session().(account).name }

// authenticate runs off the tick, so it could take its time.
func authenticate(_ context.Context, login netserver.Login) (any, error) {
	name, given, _ := strings.Cut(string(login.Credentials), ":")
	password, known := passwords[name]
	if !known || subtle.ConstantTimeCompare([]byte(given), []byte(password)) != 1 {
		return nil, netserver.Refuse(codeBadLogin, "wrong name or password")
	}
	return account{name}, nil
}

func newServer(schema *message.Schema) (*netserver.Server, error) {
	srv, err := netserver.New(schema, netserver.Config{Authenticate: authenticate})
	if err != nil {
		return nil, err
	}
	netserver.Handle(srv, func(c *netserver.Conn, m Say) error {
		switch {
		case len(m.Text) > maxLineBytes:
			return fmt.Errorf("a line of %d bytes is past the limit of %d", len(m.Text), maxLineBytes)
		case m.Text == strings.ToUpper(m.Text) && m.Text != strings.ToLower(m.Text):
			c.Kick(codeShouting, "no shouting")
			return nil
		}
		return srv.Broadcast(Line{From: nameOf(c), Text: m.Text})
	})
	netserver.HandleRequest(srv, func(_ *netserver.Conn, _ Who, reply func(Roster, error)) {
		var names []string
		for c := range srv.Conns() {
			names = append(names, nameOf(c))
		}
		slices.Sort(names)
		reply(Roster{Names: names}, nil)
	})
	return srv, nil
}
