// Package memory connects peers inside one process, for tests and for a host that plays.
//
// It starts no goroutine and keeps no timer: a payload can be received as soon as Send
// returns, and nothing is lost on either channel. Queued counts the bytes that the peer
// has not yet received, and nothing but the sender bounds them.
package memory
