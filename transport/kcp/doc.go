// Package kcp is the UDP transport: KCP for the reliable channel, and plain datagrams
// for the unreliable one. It is the best choice for a native client.
//
// While a link loses datagrams, the newest segments are repeated in the next ones. A connection
// sends no faster than its link carries, and follows its client to a new address.
//
// A listener runs two goroutines however many clients it has, and acknowledgements ride
// on the datagram that each Flush sends anyway. With TLS both channels travel on the
// reliable one, and each connection has goroutines of its own.
package kcp
