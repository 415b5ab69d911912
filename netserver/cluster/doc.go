// Package cluster runs one world on many processes, which share a NATS server with JetStream.
// The world is divided into zones, and each is a netserver.Server on some node.
//
//  1. Connect to NATS, or start one with the package embedded.
//  2. In each process, make a [Node] with [New], from the same zones. Config.Setup adds the game to a [Zone].
//  3. Give it listeners with [Node.Accept], and call [Node.Run].
//  4. Give each client a HandleTransfer, and connect it to any node.
//
// Objects and players that cross a border move by themselves, and each zone is saved as it runs.
// docs/cluster.md has the promises and the limits.
package cluster
