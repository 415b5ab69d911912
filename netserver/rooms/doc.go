// Package rooms runs many small servers behind one port. Clients log in to a lobby, where they
// list, create and join rooms with netclient/roomclient. Each room is a netserver.Server, on a
// goroutine of its own.
//
// A game does this:
//
//  1. It calls [New], with a Config.Setup that adds its callbacks to each new [Room].
//  2. It calls [Server.Accept] for each listener.
//  3. It calls [Server.Run].
//
// Package roomstest tests all that without sockets or sleeps. The manual is docs/rooms.md.
package rooms
