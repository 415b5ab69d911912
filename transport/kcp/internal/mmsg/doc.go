// Package mmsg reads and writes a busy UDP socket on Linux, many datagrams to a system call.
//
// It also keeps the socket out of Go's network poller. That wakes a thread for each datagram that
// comes or goes, whether or not a goroutine waits for it, which batches alone do not prevent.
package mmsg
