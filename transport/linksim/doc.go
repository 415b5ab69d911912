// Package linksim makes a good network bad, to try a game on it.
//
// For KCP, set kcp.Config.ListenPacket to a Link's ListenPacket: the faults then hit
// datagrams, below the reliability layer. For any other transport, wrap its dialler with
// Dialer. Either way a Link acts on both directions, so put it on one side only.
// Set, Cut and Restore change a Link while it is in use.
// It follows the clock of testing/synctest.
package linksim
