// Package transporttest checks that a transport keeps the promises of package transport.
// Call Run from a test of your own; every transport in this module passes it.
package transporttest
