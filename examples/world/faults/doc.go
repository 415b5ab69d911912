// Package faults has only tests. They kill, pause and drain the processes of the world example and
// of its NATS while bots play, and audit the world after each round of faults.
//
//	go test -v ./examples/world/faults
//	go test -v ./examples/world/faults -timeout 0 -handovers 10000
//
// docs/cluster-storage.md describes the method.
package faults
