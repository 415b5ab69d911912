// Package replication turns a tick's changes into one frame for each client. It reads the
// objects and the observer index, and does no I/O. A [Peer] holds all that it keeps for one client.
//
// During a tick, the server reports what the setters cannot: despawns, owners, corrections
// and calls. At the end of the tick it calls, in this order:
//
//  1. [Replicator.Encode], which writes one record for each changed object;
//  2. aoi's Settle, which finds what each observer gains and loses;
//  3. [Replicator.Route], which joins the records into blocks and hands out the calls;
//  4. [Assembler.Frame] for each peer, on any number of workers;
//  5. [Replicator.EndTick].
package replication
