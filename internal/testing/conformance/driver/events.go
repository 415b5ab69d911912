package driver

import (
	"errors"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

func (d *driver) followConnection() {
	c := d.client
	c.OnConnect(func() {
		d.connecting = false
		d.emit("connect")
	})
	c.OnDisconnect(d.disconnected)
	c.OnInterrupt(func(cause error) { d.emit("interrupt", closure.Of(cause).Reason) })
	c.OnResume(func() { d.emit("resume") })
	c.OnTransfer(func() { d.emit("transfer") })
	c.OnScene(func(scene string, ready func()) {
		d.loaded = ready
		d.emit("scene", scene)
	})
	c.HandleTransfer(d.dialersFor)
}

func (d *driver) dialersFor(address string) ([]transport.Dialer, error) {
	if address == "nowhere" {
		return nil, errors.New("the game refuses that address")
	}
	return []transport.Dialer{d.dialer(address)}, nil
}

func (d *driver) disconnected(err error) {
	closed := closure.Of(err)
	d.connecting = false
	d.emit("disconnect", closed.Reason, closed.Code, closed.Text)
}

func idOf(o identity.Object) identity.NetID {
	if o == nil {
		return 0
	}
	return identity.Of(o).NetID()
}

func (d *driver) followObjects() {
	c := d.client
	netclient.OnSpawn(c, func(o identity.Object) {
		d.emit("spawn", idOf(o), game.TypeOf(o).Name, c.Born(o))
		for _, f := range game.Fields(o) {
			f.Hook(c, func(event string, args ...any) { d.emit(append([]any{event, idOf(o), f.Name}, args...)...) })
		}
	})
	netclient.OnDespawn(c, func(o identity.Object, why netclient.Departure) { d.emit("despawn", idOf(o), why) })
	netclient.OnAuthority(c, func(o identity.Object, owned bool) { d.emit("authority", idOf(o), owned) })
	netclient.OnLocalPlayer(c, func(o identity.Object, local bool) { d.emit("player", idOf(o), local) })
	netclient.OnCorrection(c, func(o identity.Object, by netclient.Correction) { d.emit("correction", idOf(o), by.Cause, by.Distance) })
}

func (d *driver) handleCalls() {
	handle[game.Note](d)
	handle[game.Rumour](d)
	handle[game.Order](d)
	handle[game.Knock](d)
	handle[game.Question](d)
	handle[game.Shout](d)
	handle[game.Everything](d)
}

func handle[M any](d *driver) {
	m, _ := game.Catalog.MessageOf(new(M))
	netclient.Handle(d.client, func(value M) { d.emit("message", m.Name, game.Notation(value)) })
	netclient.HandleRPC(d.client, func(o identity.Object, value M) { d.emit("rpc", idOf(o), m.Name, game.Notation(value)) })
}

func (d *driver) look() {
	c := d.client
	d.emit("status", map[string]any{
		"connected": c.IsConnected(), "interrupted": c.IsInterrupted(), "scene": c.Scene(), "tick": c.TickNumber(),
		"player": idOf(c.LocalPlayer()), "pending": c.PendingSpawns(),
		"serverTime": c.ServerTime().Seconds(), "delay": c.InterpolationDelay().Seconds(), "rtt": c.RTT().Seconds(),
	})
	for o := range netclient.Objects[identity.Object](c) {
		fields, drawnFields := map[string]any{}, map[string]any{}
		for _, f := range game.Fields(o) {
			if fields[f.Name] = f.Get(); f.Interpolated {
				drawnFields[f.Name] = f.Drawn(c, o)
			}
		}
		id := identity.Of(o)
		position, rotation := c.Interpolated(o)
		d.emit("object", id.NetID(), map[string]any{
			"type": game.TypeOf(o).Name, "owned": c.Owns(o), "team": id.Team(), "scene": id.Scene(), "parent": idOf(id.Parent()),
			"position": game.Notation(id.Position()), "rotation": game.Notation(id.Rotation()),
			"drawnPosition": game.Notation(position), "drawnRotation": game.Notation(rotation),
			"fields": fields, "drawnFields": drawnFields,
		})
	}
}
