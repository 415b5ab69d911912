// Package lobby has what both sides of a game with rooms share: how a room is described and
// asked for, and why a request fails. The server is netserver/rooms, and the client
// netclient/roomclient.
package lobby

// Info describes a room at one moment.
type Info struct {
	ID string `msgpack:"id"`
	// Code lets others join a private room. A public room has none.
	Code  string `msgpack:"code,omitempty"`
	Seats int    `msgpack:"seats"`
	// Players counts the seats that are taken, or reserved for somebody on the way.
	Players int `msgpack:"players"`
	// Ready counts the players who have readied up.
	Ready   int  `msgpack:"ready"`
	Locked  bool `msgpack:"locked"`
	Started bool `msgpack:"started"`
	// Data is the game's own, such as a mode, a map or a name.
	Data map[string]string `msgpack:"data,omitempty"`
}

// Options ask for a room. The zero value takes the server's defaults.
type Options struct {
	// Seats asks for fewer seats than the server's default.
	Seats int `msgpack:"seats,omitempty"`
	// Private keeps the room out of lists and matchmaking. Others join it by its Info.Code.
	Private bool `msgpack:"private,omitempty"`
	// Data becomes a new room's Info.Data.
	Data map[string]string `msgpack:"data,omitempty"`
}

// A Filter selects rooms to list. The zero value selects all public ones.
type Filter struct {
	// Data selects the rooms that have all of these keys, with these values.
	Data map[string]string `msgpack:"data,omitempty"`
	// Open selects the rooms that are not locked, and have seats for the client and the party that it leads.
	Open bool `msgpack:"open,omitempty"`
	// Mine selects the rooms in which the user has a seat, private ones included.
	Mine bool `msgpack:"mine,omitempty"`
	// After is the Next of the page before.
	After uint64 `msgpack:"after,omitempty"`
}

// A Page is a part of a list of rooms, oldest first.
type Page struct {
	Rooms []Info `msgpack:"rooms,omitempty"`
	// Next is the Filter.After of the next page, or 0 if this is the last.
	Next uint64 `msgpack:"next,omitempty"`
}

// A Party is a group of clients that take their seats together. The zero value is no party.
type Party struct {
	// Code lets others join the party.
	Code    string `msgpack:"code,omitempty"`
	Members int    `msgpack:"members,omitempty"`
	// Leader says that this client leads it.
	Leader bool `msgpack:"leader,omitempty"`
}
