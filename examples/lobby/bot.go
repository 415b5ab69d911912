package main

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/transport"
)

// A bot races again and again, each time in a new room.
type bot struct {
	*roomclient.Client
	track   string
	follows bool // its party's leader finds the races
	racing  bool
	races   int
	err     error
}

var tracks = []string{"beach", "forest"}

func newBot(schema *message.Schema, server transport.Dialer, name, track string) (*bot, error) {
	cl, err := roomclient.New(schema, netclient.Config{Credentials: []byte(name)})
	if err != nil {
		return nil, err
	}
	b := &bot{Client: cl, track: track}
	cl.OnEnter(func(_ lobby.Info, err error) {
		if err == nil {
			err = cl.SetReady(true)
		}
		b.note(err)
	})
	cl.OnStart(func() { b.racing, b.races = true, b.races+1 })
	cl.Room.OnDisconnect(func(reason error) {
		if b.racing = false; !errors.Is(reason, transport.ErrClosed) {
			b.note(reason)
		}
	})
	netclient.Handle(cl.Room, func(Result) {
		if b.racing = false; !b.follows { // a follower stays until its leader has a new room for both
			cl.Leave()
			b.findRace()
		}
	})
	return b, cl.Connect(server)
}

func (b *bot) findRace() {
	b.JoinOrCreate(lobby.Options{Data: map[string]string{"track": b.track}})
}

// invite makes a party, and then finds a race for both. People would pass the code on in a chat.
func (b *bot) invite(friend *bot) {
	friend.follows = true
	b.CreateParty(func(party lobby.Party, err error) {
		b.note(err)
		friend.JoinParty(party.Code, func(_ lobby.Party, err error) {
			friend.note(err)
			b.findRace()
		})
	})
}

func (b *bot) tick() {
	b.note(b.Tick())
	if runner := b.Room.LocalPlayer(); b.racing && runner != nil && rand.IntN(4) > 0 {
		b.note(b.Room.Command(runner, Step{}))
	}
}

// note keeps the first error.
func (b *bot) note(err error) { b.err = cmp.Or(b.err, err) }
