package driver

import (
	"errors"
	"maps"

	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
)

func (d *driver) useRooms(config netclient.Config) (err error) {
	if d.rooms, err = roomclient.New(game.Schema, config); err != nil {
		return err
	}
	d.client = d.rooms.Room
	d.rooms.HandleTransfer(d.dialersFor)
	d.rooms.OnEnter(func(room lobby.Info, err error) {
		if err != nil {
			d.emit("notEntered", reasonOf(err))
		} else {
			d.emit("enter", infoNotation(room))
		}
	})
	d.rooms.OnInfo(func(room lobby.Info) { d.emit("info", infoNotation(room)) })
	d.rooms.OnStart(func() { d.emit("start") })
	d.rooms.OnParty(func(party lobby.Party) { d.emit("party", partyNotation(party)) })
	return nil
}

func (d *driver) actOnRooms(a script.Item) error {
	object := script.Arg[map[string]any](a, 1)
	data := map[string]string{}
	if given, ok := object["data"].(map[string]any); ok {
		for key, value := range given {
			data[key] = value.(string)
		}
	}
	seats, _ := object["seats"].(float64)
	options := lobby.Options{Seats: int(seats), Private: object["private"] == true, Data: data}
	switch c := d.rooms; a.Name() {
	case "connect":
		dialers := d.dialers(a)
		return c.Connect(dialers[0], dialers[1:]...)
	case "login":
		return c.Lobby.SetLogin(a.Text(1), a.Bytes(2))
	case "tick":
		_ = c.Tick()
	case "close":
		c.Close()
	case "list":
		c.List(lobby.Filter{Data: data, Open: object["open"] == true, Mine: object["mine"] == true}, d.listed)
	case "create":
		c.Create(options)
	case "joinOrCreate":
		c.JoinOrCreate(options)
	case "join":
		c.Join(a.Text(1))
	case "joinByCode":
		c.JoinByCode(a.Text(1))
	case "createParty":
		c.CreateParty(d.joined)
	case "joinParty":
		c.JoinParty(a.Text(1), d.joined)
	case "setReady":
		return c.SetReady(script.Arg[bool](a, 1))
	case "leave":
		c.Leave()
	case "leaveParty":
		c.LeaveParty()
	default:
		return errUnknownAction
	}
	return nil
}

func (d *driver) listed(page lobby.Page, err error) {
	if err != nil {
		d.emit("refused", reasonOf(err))
		return
	}
	rooms := []any{}
	for _, room := range page.Rooms {
		rooms = append(rooms, infoNotation(room))
	}
	d.emit("page", rooms)
}

func (d *driver) joined(party lobby.Party, err error) {
	if err != nil {
		d.emit("refused", reasonOf(err))
	} else {
		d.emit("joined", partyNotation(party))
	}
}

func reasonOf(err error) lobby.Reason {
	if failure, ok := errors.AsType[*roomwire.Failure](err); ok {
		return failure.Reason
	}
	return 0
}

func infoNotation(room lobby.Info) map[string]any {
	data := map[string]string{}
	maps.Copy(data, room.Data)
	return map[string]any{
		"id": room.ID, "code": room.Code, "seats": room.Seats, "players": room.Players, "ready": room.Ready,
		"locked": room.Locked, "started": room.Started, "data": data,
	}
}

func partyNotation(party lobby.Party) map[string]any {
	return map[string]any{"code": party.Code, "members": party.Members, "leader": party.Leader}
}
