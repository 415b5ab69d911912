// Conform runs the conformance suite by hand.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kagami/kagami/internal/testing/conformance"
	"github.com/kagami/kagami/internal/testing/conformance/driver"
	"github.com/kagami/kagami/internal/testing/conformance/judge"
	"github.com/kagami/kagami/internal/testing/conformance/live"
	"github.com/kagami/kagami/internal/testing/conformance/record"
	"github.com/kagami/kagami/internal/testing/conformance/script"
)

const usage = `use one of:
  conform record FOLDER [GAMES]        write the recordings, with so many random games
  conform check FOLDER [NAME...]       compare what a driver has written
  conform live TRANSPORT,... DRIVER... play a driver against real servers
  conform town FILE                    record the benchmark, and time the Go client
  conform driver ...                   be the Go client's driver`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "conform:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	switch {
	case len(args) < 2:
	case args[0] == "record" && len(args) <= 3:
		games := record.Games
		if len(args) == 3 {
			if games, err = strconv.Atoi(args[2]); err != nil || games < 0 {
				return fmt.Errorf("%q is not a number of games", args[2])
			}
		}
		rand.Reader = mathrand.NewChaCha8([32]byte{}) // the same tickets as in a test
		return conformance.RecordIn(context.Background(), args[1], games)
	case args[0] == "check":
		return check(args[1], args[2:])
	case args[0] == "live" && len(args) > 2:
		return each(strings.Split(args[1], ","), func(transport string) error {
			return live.Play(context.Background(), transport, conformance.Driver{Command: args[2:]}.Cmd)
		})
	case args[0] == "town" && len(args) == 2:
		goTime, err := conformance.WriteTown(args[1])
		if err == nil {
			fmt.Println("the Go client takes", goTime, "for a frame")
		}
		return err
	case args[0] == "driver":
		return driver.Main(args[1:])
	}
	return errors.New(usage)
}

func check(dir string, only []string) error {
	names, err := script.Names(dir)
	if err != nil {
		return err
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s has no recording %q", dir, name)
		}
	}
	if len(only) > 0 {
		names = only
	}
	return each(names, func(name string) error { return judge.Recording(dir, name) })
}

func each(names []string, try func(name string) error) error {
	failed := 0
	for _, name := range names {
		if err := try(name); err != nil {
			failed++
			fmt.Printf("FAIL %s: %v\n\n", name, err)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d failed", failed, len(names))
	}
	fmt.Println("all", len(names), "passed")
	return nil
}
