package message_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type (
	Ping  struct{ N int }
	Pong  struct{ N int }
	Crate struct{ identity.Identity }
)

func TestTypeThatCannotTravelIsRefusedByName(t *testing.T) {
	schema := message.NewSchema()
	for says, err := range map[string]error{
		"*message_test.Ping as \"m\": a message is a value type": message.Register[*Ping](schema, "m"),
		"fmt.Stringer as \"m\": a message is a value type":       message.Register[fmt.Stringer](schema, "m"),
		"Done: chan values cannot travel":                        message.RegisterUnreliable[struct{ Done chan int }](schema, "m"),
		"secret":                                                 message.Register[struct{ secret int }](schema, "m"),
		"use identity.Ref":                                       message.Register[struct{ Target *Crate }](schema, "m"),
	} {
		assert.ErrorContains(t, err, says)
	}
	assert.NoError(t, message.Register[Ping](schema, "m"), "a failure takes no name")
}

func TestNamesAndTypesAreRegisteredOnce(t *testing.T) {
	schema := message.NewSchema()
	assert.ErrorContains(t, message.Register[Ping](schema, ""), "1 to 255 bytes")
	assert.ErrorContains(t, message.Register[Ping](schema, strings.Repeat("x", 256)), "1 to 255 bytes")
	require.NoError(t, message.Register[Ping](schema, "ping"))
	assert.ErrorContains(t, message.RegisterUnreliable[Ping](schema, "other"), "the type is registered already")
	assert.ErrorContains(t, message.Register[Pong](schema, "ping"), `"ping": the name is taken`)
	assert.NoError(t, identity.Register[Crate](schema, "ping"), "objects have names of their own")
}

func TestNilSchemaIsRefused(t *testing.T) {
	assert.ErrorContains(t, message.Register[Ping](nil, "ping"), "message.NewSchema")
}

func TestFirstUseFreezesTheSchema(t *testing.T) {
	for name, use := range map[string]func(*message.Schema){
		"server": func(s *message.Schema) { servertest.New(t, s, netserver.Config{}) },
		"client": func(s *message.Schema) {
			_, err := netclient.New(s, netclient.Config{})
			require.NoError(t, err)
		},
	} {
		schema := message.NewSchema()
		use(schema)
		assert.ErrorContains(t, message.Register[Ping](schema, "ping"), "register everything first", name)
	}
}

// exchange sends a Ping to the server, which answers with a Pong of twice its number.
func exchange(t *testing.T, serverSchema, clientSchema *message.Schema, n int) (answers []Pong) {
	world := servertest.New(t, serverSchema, netserver.Config{})
	netserver.Handle(world.Server, func(c *netserver.Conn, m Ping) error { return world.Send(c, &Pong{2 * m.N}) })
	client, err := world.JoinWith(servertest.Options{Schema: clientSchema})
	if assert.NoError(t, err) {
		netclient.Handle(client.Client, func(m Pong) { answers = append(answers, m) })
		assert.NoError(t, client.Send(Ping{n}))
		world.Step(1)
	}
	return answers
}

func TestSidesMatchByNameOnAnyGoroutines(t *testing.T) {
	server, client := message.NewSchema(), message.NewSchema()
	for _, err := range []error{
		message.Register[Ping](server, "ping"), message.Register[Pong](server, "pong"),
		message.Register[Pong](client, "pong"), message.Register[Ping](client, "ping"),
	} {
		require.NoError(t, err)
	}
	var worlds sync.WaitGroup
	for n := range 4 {
		worlds.Go(func() { assert.Equal(t, []Pong{{2 * n}}, exchange(t, server, client, n)) })
	}
	worlds.Wait()
}

func TestErrorQuotesAPeersText(t *testing.T) {
	assert.EqualError(t, &message.Error{Code: 4, Text: "sold\nout"}, `request failed with code 4: "sold\nout"`)
}
