package netserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func TestAHandlerCanReplaceItself(t *testing.T) {
	g := gridGame(t)
	alice, log := g.join("alice", 0), diary{t: t}
	netserver.Handle(g.Server, func(_ *netserver.Conn, m Say) error {
		log.note("first %s", m.Text)
		netserver.RemoveHandler[Say](g.Server)
		netserver.Handle(g.Server, func(_ *netserver.Conn, m Say) error { log.note("second %s", m.Text); return nil })
		return nil
	})
	g.must(alice.Send(Say{"a"}), alice.Send(Say{"b"}))
	g.Step(1)
	log.heard("first a", "second b")
}

func TestRemoveHandlerRemovesEveryFormAndLetsARequestFinish(t *testing.T) {
	g := gridGame(t)
	alice, log := g.join("alice", 0), diary{t: t}
	var answer func(Say, error)
	netserver.Handle(g.Server, func(*netserver.Conn, Say) error { log.note("message"); return nil })
	netserver.HandleCommand(g.Server, func(*netserver.Conn, *Hero, Say) error { log.note("command"); return nil })
	netserver.HandleRequest(g.Server, func(_ *netserver.Conn, _ Say, reply func(Say, error)) { answer = reply })
	callAll := func() {
		g.must(alice.Send(Say{}), alice.Command(alice.LocalPlayer(), Say{}),
			netclient.Request(alice.Client.Client, Say{}, func(m Say, err error) { log.note("reply %q, failed: %v", m.Text, err != nil) }))
		g.Step(1)
	}
	callAll()
	log.heard("message", "command")

	netserver.RemoveHandler[Say](g.Server)
	answer(Say{"late"}, nil)
	callAll()
	log.heard(`reply "late", failed: false`, `reply "", failed: true`)
	assert.EqualValues(t, 3, g.Stats().DroppedInputs)
}

func TestAClientRemovesAndReplacesHandlers(t *testing.T) {
	g := gridGame(t)
	alice := g.join("alice", 0)
	netclient.RemoveHandler[Say](alice.Client.Client)
	netclient.Handle(alice.Client.Client, func(m Say) { alice.note("new handler %s", m.Text) })
	g.must(g.RPC(alice.hero, Say{"rpc"}), g.Send(alice.Conn, Say{"message"}))
	g.Step(1)
	alice.heard("new handler message")
}

func TestSendToReadyGoesByReadinessAtTheCall(t *testing.T) {
	g := gridGame(t)
	spectator, loading := g.connect(netclient.Config{}), g.connect(netclient.Config{ManualReady: true})
	g.must(g.SendToReady(Say{"go"}), g.SetClientReady(loading.Conn))
	g.Step(1)
	spectator.heard("message go")
	loading.heard()
	assert.Error(t, g.SendToReady(struct{}{}), "its type is not registered")
}
