// Package netclient is one client's copy of a server's world. It builds for js/wasm too.
//
//  1. Make a [Client] with [New].
//  2. Add callbacks and handlers, such as [OnSpawn] and [HandleRPC].
//  3. Call [Client.Connect].
//  4. Call [Client.Tick] once a frame, and [Client.Close] at the end.
//
// Nothing here blocks. One goroutine owns a client and its objects, and every callback runs
// on it, inside Tick or Close. Adding a handler for a type that is not registered panics.
//
// Each of the server's frames is applied whole before any callback runs. Then come, in order:
//
//  1. for each object that leaves: its last hooks and RPCs, the loss of local player and of
//     authority, and its despawn;
//  2. the loss of a local player that stays in view, and a change of scene;
//  3. for each object that arrives, by netId and the local player last: its spawn, authority
//     and local player;
//  4. changes of ownership and then hooks, by netId and in field order;
//  5. the other RPCs, messages and replies, in the order sent.
//
// A callback that panics stops nothing else. Tick or Close does the rest of its work, and then
// the first panic goes on to its caller. Later ones go to the default slog logger.
package netclient
