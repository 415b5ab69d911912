// Package driver is the Go client's driver for the conformance suite: it turns actions into calls,
// and callbacks into events. The suite's README describes both.
package driver

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/transport"
)

// A driver is the part that a replay and live play share.
type driver struct {
	client *netclient.Client
	rooms  *roomclient.Client // nil without Config.Rooms
	dialer func(name string) transport.Dialer
	emit   func(event ...any)

	connecting bool
	input      game.Controls
	answer     func([]byte)
	loaded     func()
}

func newDriver(c script.Config, dialer func(string) transport.Dialer, emit func(...any)) (d *driver, err error) {
	config := netclient.Config{
		Credentials: c.Credentials, Route: c.Route, Version: c.Version, ManualReady: c.ManualReady, Timeline: c.Timeline,
		ConnectTimeout: c.ConnectTimeout.Duration(), RequestTimeout: c.RequestTimeout.Duration(),
		MaxObjects: c.MaxObjects, SendQueueBytes: c.SendQueueBytes, PredictionTolerance: c.PredictionTolerance,
		Interpolation: netclient.Interpolation{
			Smoothness: c.Smoothness, MinDelay: c.MinDelay.Duration(), MaxDelay: c.MaxDelay.Duration(), Extrapolation: c.Extrapolation.Duration(),
		},
	}
	d = &driver{dialer: dialer, emit: emit}
	if c.Rooms {
		err = d.useRooms(config)
	} else {
		d.client, err = netclient.New(game.Schema, config)
	}
	if err != nil {
		return nil, err
	}
	if c.Challenges {
		d.client.HandleChallenge(func(challenge []byte, answer func([]byte)) {
			d.answer = answer
			emit("challenge", script.Hex(challenge))
		})
	}
	d.followConnection()
	d.followObjects()
	d.handleCalls()
	netclient.Predict(d.client, func(p *game.Pilot, in game.Controls, dt time.Duration) {
		if game.Step(p, in, dt) {
			_ = d.client.Send(game.Note{Serial: p.Fuel.Get()})
		}
	}, func(*game.Pilot) game.Controls { return d.input })
	return d, nil
}

var errUnknownAction = errors.New("unknown action")

// do fails only on an action that it does not know.
func (d *driver) do(a script.Item) error {
	err := errUnknownAction
	if d.rooms != nil {
		err = d.actOnRooms(a)
	}
	if errors.Is(err, errUnknownAction) {
		err = d.act(a)
	}
	if errors.Is(err, errUnknownAction) {
		return fmt.Errorf("%w %v", err, a)
	}
	if err != nil {
		d.emit("failed")
	}
	return nil
}

func (d *driver) act(a script.Item) error {
	switch c := d.client; a.Name() {
	case "connect":
		dialers := d.dialers(a)
		err := c.ConnectWithFallback(dialers[0], dialers[1:]...)
		d.connecting = d.connecting || err == nil
		return err
	case "login":
		return c.SetLogin(a.Text(1), a.Bytes(2))
	case "close":
		c.Close()
		d.tick()
	case "tick":
		d.tick()
	case "ready":
		return c.Ready()
	case "answer":
		d.answer(a.Bytes(1))
	case "loaded":
		d.loaded()
	case "send":
		return c.Send(messageOf(a.Text(1), a[2]))
	case "request":
		return d.request(a.Int(1))
	case "input":
		d.input = game.Controls{Boost: script.Arg[bool](a, 3), Turn: int8(a.Int(4))}
		d.input.Move.X, d.input.Move.Z = script.Arg[float64](a, 1), script.Arg[float64](a, 2)
	case "look":
		d.look()
	case "command", "set", "move", "teleport", "yaw", "rotate":
		return d.actOnObject(a)
	default:
		return errUnknownAction
	}
	return nil
}

func (d *driver) actOnObject(a script.Item) error {
	o, ok := d.client.Spawned(identity.NetID(a.ID(1)))
	if !ok {
		return netclient.ErrNotSpawned
	}
	switch id := identity.Of(o); a.Name() {
	case "command":
		return d.client.Command(o, messageOf(a.Text(2), a[3]))
	case "move":
		return id.SetPosition(game.Parse[identity.Vec3](a[2]))
	case "teleport":
		return id.Teleport(game.Parse[identity.Vec3](a[2]))
	case "yaw":
		return id.SetYaw(game.Parse[float64](a[2]))
	case "rotate":
		return id.SetRotation(game.Parse[identity.Quat](a[2]))
	}
	fields := game.Fields(o)
	fields[slices.IndexFunc(fields, func(f game.Field) bool { return f.Name == a.Text(2) })].Set(a[3])
	return nil
}

func messageOf(name string, value any) any {
	return game.ParseAs(game.Catalog.MessageNamed(name).Go, value)
}

func (d *driver) dialers(connect script.Item) (dialers []transport.Dialer) {
	for _, name := range script.Arg[[]any](connect, 1) {
		dialers = append(dialers, d.dialer(name.(string)))
	}
	return dialers
}

func (d *driver) tick() {
	if err := d.client.Tick(); err != nil && d.connecting {
		d.disconnected(err)
	}
}

func (d *driver) request(serial int) error {
	return netclient.Request(d.client, game.Question{Serial: int32(serial)}, func(reply game.Note, err error) {
		failure, failed := errors.AsType[*message.Error](err)
		_, closed := errors.AsType[*transport.CloseError](err)
		switch {
		case err == nil:
			d.emit("reply", serial, game.Notation(reply))
		case failed:
			d.emit("failure", serial, failure.Code, failure.Text)
		case closed:
			d.emit("unanswered", serial, "closed")
		case errors.Is(err, netclient.ErrRequestTimeout):
			d.emit("unanswered", serial, "timeout")
		default:
			d.emit("unanswered", serial, "other")
		}
	})
}
