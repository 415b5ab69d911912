// Package tcp is the TCP transport, for networks that block UDP.
// Both channels travel reliably, so one lost packet delays everything behind it.
package tcp
