// Package ws is the WebSocket transport, the one that reaches browsers.
//
// A Listener either has a port of its own, from Listen, or is mounted as an http.Handler
// in the game's own server, from Handler. The dialler also works under GOOS=js.
// Both channels travel reliably.
package ws
