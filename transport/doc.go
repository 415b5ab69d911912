// Package transport defines how bytes move between a server and its clients.
//
// A game picks one of the sub-packages kcp, ws, tcp and memory, and gives its Listener to the
// server and its Dialer to the client. Whoever holds a Conn does this once a tick:
//
//  1. call Receive until it has nothing more, or returns the reason for the close;
//  2. Send what is new, holding back while Queued is high;
//  3. Flush.
//
// Keep-alives, chunking and I/O are the transport's business, and go on while the game stalls.
// Package transporttest checks a transport of your own.
package transport
