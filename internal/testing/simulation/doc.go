// Package simulation holds no code but its tests, which play random games through the public
// API and compare the server and its real clients with a brute-force model after every tick.
//
// The games are the same on every run. To play more of them, and new ones:
//
//	go test ./internal/testing/simulation -v -rapid.seed=0 -rapid.checks=1000
//
// The last line counts the operations.
// A failure prints the shortest game found that still fails, step by step, and the flags
// that repeat it.
package simulation
