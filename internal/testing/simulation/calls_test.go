package simulation

import (
	"errors"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// A call is something that the server has sent in this tick.
type call struct {
	what       string
	note       note
	unreliable bool
	to         []*peer // of those connected at the time
	about      *thing  // if set, only those who see it get the call
	notOwner   bool
}

// A delivery is a note as its handler finds it.
type delivery struct {
	note     note
	resolves bool
}

func (g *game) newSerial() int32 {
	g.serial++
	return g.serial
}

func (g *game) call(d dice, t *thing, p *peer) {
	c := call{what: "message", note: note{g.newSerial(), ref(pick(d, g.history...).id)}, unreliable: d.oneIn(6), to: filter(g.peers, (*peer).open)}
	var m any = c.note
	if c.unreliable {
		m = rumour{c.note.Serial}
	}
	how := pick(d, "Send", "Broadcast", "SendToObservers", "SendToOwnersInSight", "RPC", "RPC", "RPCExceptOwner", "TargetRPC")
	g.log("%s %+v, with %v and %v", how, m, t, p)
	if t.isGhost() && how != "Send" && how != "Broadcast" && how != "TargetRPC" {
		g.refused(g.server.RPC(t.object, m), netserver.ErrGhost)
		if c.what, c.about = "rpc", t.native; !t.native.gone() {
			g.must(g.neighbour.server.RPC(t.native.object, m))
			g.relays = append(g.relays, c)
		}
		return
	}
	switch how {
	case "Send":
		c.to = []*peer{p}
		g.must(g.server.Send(p.conn, m))
	case "Broadcast":
		g.must(g.server.Broadcast(m))
	case "SendToObservers":
		c.about = t
		g.must(g.server.SendToObservers(t.object, m))
	case "SendToOwnersInSight":
		g.must(g.server.SendToOwnersInSight(t.object, m))
		seen := g.seenBy(t)
		c.to = filter(c.to, func(p *peer) bool { return slices.ContainsFunc(seen, func(t *thing) bool { return t.owner == p }) })
	case "RPC":
		c.what, c.about = "rpc", t
		g.must(g.server.RPC(t.object, m))
	case "RPCExceptOwner":
		c.what, c.about, c.notOwner = "rpc", t, true
		g.must(g.server.RPCExceptOwner(t.object, m))
	case "TargetRPC":
		c.what, c.about, c.to = "rpc", t, []*peer{p}
		g.must(g.server.TargetRPC(p.conn, t.object, m))
	}
	g.calls = append(g.calls, c)
}

// routeCalls returns the tick's calls for p: the RPCs on each object that leaves, and the rest.
// Its sight goes from seen to now, and it is sent v.
func (p *peer) routeCalls(seen, now, v *view) (last map[*thing][]event, rest []event) {
	last = map[*thing][]event{}
	for _, c := range p.calls {
		t := c.about
		_, resolves := v.find(identity.NetID(c.note.About))
		switch e := c.event(resolves); {
		case !p.gets(c, seen, now):
		case c.unreliable:
			v.rumours = append(v.rumours, c.note.Serial)
		case c.what == "rpc" && !v.holds(t):
			last[t] = append(last[t], e)
		default:
			rest = append(rest, e)
		}
	}
	return last, rest
}

// gets reports whether c is for p, in the tick that takes it from before to v.
func (p *peer) gets(c call, before, v *view) bool {
	t := c.about
	return slices.Contains(c.to, p) && (!c.notOwner || t.owner != p) && (t == nil || v.holds(t) || before.holds(t) && p.mourns(t))
}

func (c call) event(resolves bool) event {
	e := event{what: c.what, detail: delivery{c.note, resolves}}
	if c.what == "rpc" {
		e.id = c.about.id
	}
	return e
}

func (p *peer) handleCalls() {
	netclient.Handle(p.client, func(m note) { p.heardNote("message", 0, m) })
	netclient.HandleRPC(p.client, func(o object, m note) {
		_, resolves := m.About.Get(p.client)
		p.hearOf(o, "rpc", delivery{m, resolves})
	})
	netclient.Handle(p.client, p.heardRumour)
	netclient.HandleRPC(p.client, func(_ object, m rumour) { p.heardRumour(m) })
}

func (p *peer) heardNote(what string, id identity.NetID, m note) {
	_, resolves := m.About.Get(p.client)
	p.hear(event{what: what, id: id, detail: delivery{m, resolves}})
}

func (p *peer) heardRumour(m rumour) {
	if p.abroad || slices.Contains(p.lateRumours, m.Serial) {
		p.lateRumours = except(p.lateRumours, m.Serial)
		return
	}
	v := p.frame()
	if i := slices.IndexFunc(p.due, func(v *view) bool { return slices.Contains(v.rumours, m.Serial) }); i >= 0 && p.timeline != nil {
		v = p.due[i]
	}
	p.check(slices.Contains(v.rumours, m.Serial), "%v gets the unreliable call %d twice, or is not meant to", p, m.Serial)
	v.rumours = except(v.rumours, m.Serial)
}

// An input is a reliable call on its way to the server.
type input struct {
	serial      int32
	target      *thing // of a command
	anyObserver bool
}

func (p *peer) send(d dice) {
	r, serial := p.someReplica(d, d.oneIn(2)), p.newSerial()
	how := d.IntN(4)
	if t := pick(d, p.ghosts()...); t != nil && d.oneIn(2) {
		if o, held := p.client.Spawned(t.id); held && p.replicas[o] != nil {
			r, how = p.replicas[o], 1
		}
	}
	switch {
	case how == 0:
		p.ask(serial)
		return
	case how == 1 && r != nil:
		p.log("%v knocks on %v", p, r.thing)
		if p.inputs = append(p.inputs, input{serial, r.thing, true}); r.thing.isGhost() {
			p.knocks[serial] = r.thing
		}
		p.must(p.client.Command(r.object, knock{serial}))
	case r != nil:
		p.log("%v commands %v", p, r.thing)
		p.inputs = append(p.inputs, input{serial, r.thing, false})
		p.must(p.client.Command(r.object, order{serial}))
	}
	// A message follows each command, and finds the world as it was when a command was dropped.
	p.sendNote()
}

func (p *peer) sendNote() {
	serial := p.newSerial()
	p.log("%v sends %d", p, serial)
	p.inputs = append(p.inputs, input{serial: serial})
	p.must(p.client.Send(note{Serial: serial}))
}

func (p *peer) ask(serial int32) {
	p.log("%v asks %d", p, serial)
	p.inputs, p.asked[serial] = append(p.inputs, input{serial: serial}), true
	p.must(netclient.Request(p.client, question{serial}, func(reply note, err error) {
		p.check(p.asked[serial], "request %d has a second outcome", serial)
		delete(p.asked, serial)
		if failure, ok := errors.AsType[*message.Error](err); ok {
			p.heardNote("failure", 0, note{Serial: failure.Code})
		} else if err == nil {
			p.heardNote("reply", 0, reply)
		} else {
			p.check(p.abroad || p.couldEndWith(err), "request %d fails: %v", serial, err)
		}
		p.check(err != nil || reply.Serial == serial, "request %d gets the reply to %d", serial, reply.Serial)
	}))
}

func (p *peer) mayCommand(in input) bool {
	return !in.target.gone() && !in.target.isGhost() && p.inWorld() && (in.target.owner == p || in.anyObserver && p.latest.holds(in.target))
}

// received checks that an input comes in its turn, and that a command is run just when it may be.
func (g *game) received(c *netserver.Conn, serial int32, o identity.Object) {
	p := g.peerOf[c]
	p.checkPast()
	g.check(len(p.inputs) > 0 && !p.kicked && !p.takenOver, "input %d of %v comes twice, or after a kick", serial, p)
	if dropped := p.inputs[0]; dropped.serial != serial && dropped.target != nil {
		g.check(!p.mayCommand(dropped), "the command of %v to %v is dropped", p, dropped.target)
		p.inputs = p.inputs[1:]
	}
	in := p.inputs[0]
	p.inputs = p.inputs[1:]
	same(g, in.serial, serial, "the next input of %v", p)
	if in.target == nil {
		g.fire(inHandler)
		return
	}
	g.check(o == in.target.object && p.mayCommand(in), "the command of %v to %v is run", p, in.target)
	g.fireAbout(in.target, inHandler)
}

func (g *game) handleInputs() {
	netserver.Handle(g.server, func(c *netserver.Conn, m note) error {
		g.received(c, m.Serial, nil)
		return nil
	})
	netserver.HandleCommand(g.server, func(c *netserver.Conn, o object, m order) error {
		g.received(c, m.Serial, o)
		return nil
	})
	netserver.HandleObserverCommand(g.server, func(c *netserver.Conn, o object, m knock) error {
		g.received(c, m.Serial, o)
		return nil
	})
	netserver.HandleRequest(g.server, func(c *netserver.Conn, m question, reply func(note, error)) {
		g.received(c, m.Serial, nil)
		p := g.peerOf[c]
		answer := func(d dice) {
			outcome, err := call{what: "reply", note: note{Serial: m.Serial}, to: filter([]*peer{p}, (*peer).open)}, error(nil)
			if d.oneIn(3) {
				outcome.what, err = "failure", &message.Error{Code: m.Serial}
			}
			g.log("%s to %d", outcome.what, m.Serial)
			g.calls = append(g.calls, outcome)
			reply(outcome.note, err)
			reply(note{}, nil)
		}
		if p.dice.oneIn(2) {
			answer(p.dice)
		} else {
			g.replies = append(g.replies, answer)
		}
	})
}

func (g *game) answerLate(d dice) {
	if len(g.replies) > 0 {
		i := d.IntN(len(g.replies))
		g.replies[i](d)
		g.replies = slices.Delete(g.replies, i, i+1)
	}
}
