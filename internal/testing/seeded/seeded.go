// Package seeded makes property tests try the same cases in every run. With -rapid.seed=0 they try new ones.
package seeded

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// This runs before the command line is parsed, so the flag still overrides it.
func init() {
	if _, set := os.LookupEnv("RAPID_SEED"); !set {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
}

// Check is [rapid.Check] with a fixed seed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
