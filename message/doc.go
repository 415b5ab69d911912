// Package message holds the schema that a server and its clients share, and registers
// the typed messages that they send each other.
//
//  1. Make a [Schema] with [NewSchema].
//  2. [Register] each message type, and each object type with identity.Register.
//  3. Pass the schema to netserver.New or netclient.New, which freezes it.
//
// A message is any value that msgpack can carry, usually a struct with exported fields.
// The same type can serve as a plain message, a command, an RPC, a request or a reply.
// Structs travel as maps, so either side may gain a field without breaking the other.
package message
