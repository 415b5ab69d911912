// Package linkbench holds the tests that play a game over KCP on a bad link, on simulated time.
// With -table they print the tables of docs/links.md.
package linkbench
