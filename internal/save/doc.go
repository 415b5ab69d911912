// Package save captures a server's objects, and puts them into another. It is the inside of
// netserver/snapshot and of transfers; docs/snapshots.md has the format.
//
// A capture writes its records at once, so a [Snapshot] shares nothing with the world. Loading
// has two steps: [World.Prepare] does all that can fail, and [World.Commit] spawns.
package save
