//go:build race

package simulation

// The race detector makes a game some six times slower, so it gets half as many.
func init() { rapidDefaults["rapid.checks"] = "50" }
