// Package netserver is the authoritative world: the spawned objects, the connections that
// own and observe them, and the tick that replicates them.
//
//  1. Make a [Server] with [New].
//  2. Add callbacks and handlers, such as [Server.OnJoin] and [HandleCommand].
//  3. Let clients in with [Server.Accept], [Server.Host] or [Route].
//  4. Call [Server.Run], or call [Server.Tick] from your own loop and [Server.Close] at its end.
//
// One goroutine owns a server and its objects, and every callback but Config.Authenticate
// runs on it, so game code needs no locks. Other goroutines come in through [Server.Do].
// The few methods that any goroutine may call say so.
//
// Nothing reaches a client but through the frame at the end of a tick, so nothing overtakes
// anything. A method that returns an error has changed nothing. Any callback may spawn,
// destroy and kick, and so may the body of any loop over a query. Adding a handler for a
// type that is not registered panics.
package netserver
