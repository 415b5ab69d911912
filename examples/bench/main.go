// Bench plays nine deterministic worlds through the public API, with a transport that only
// counts bytes, and prints what a tick costs beside the floor: a server that can do nothing else.
// docs/performance.md defines the worlds and holds the current figures.
//
//	go run ./examples/bench
//	go run ./examples/bench -world field -interest grid -json
//	go run ./examples/bench -world weave -interest grid -rates -verify -json
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/kagami/kagami/examples/internal/workload"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:], os.Stdout); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	worlds := flags.String("world", "field,field10,town,idle,weave,churn,hills,uneven,steer", "the worlds to play, separated by commas")
	interests := flags.String("interest", "grid,distance", "any of grid, distance, scene-grid, party-grid, crosslist and custom")
	asJSON := flags.Bool("json", false, "print one JSON object for each world and interest")
	runs := flags.Int("runs", 1, "play each this many times, and report the median")
	var set setup
	flags.IntVar(&set.workers, "workers", 1, "the server's Config.Workers, and the number of threads")
	flags.IntVar(&set.ticks, "ticks", 300, "how many ticks to measure, after 60 of warm-up")
	flags.BoolVar(&set.verify, "verify", false, "check a real client behind every hundredth connection by brute force, every other one in the released profile; spoils the timing and allocations")
	flags.BoolVar(&set.rates, "rates", false, "send transforms in every tick within 20 units, every 4th within 40, and every 8th beyond")
	_ = flags.Parse(args) // exits on an error
	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q: name a world with -world", flags.Arg(0))
	case min(*runs, set.workers, set.ticks) < 1:
		return fmt.Errorf("-runs %d, -workers %d, -ticks %d: each must be at least 1", *runs, set.workers, set.ticks)
	}
	setups, err := combine(set, *worlds, *interests)
	if err != nil {
		return err
	}
	report := func(r result) error { return json.NewEncoder(out).Encode(r) }
	if !*asJSON {
		report = table(out)
	}
	for _, set := range setups {
		r, err := median(set, *runs)
		if err == nil {
			err = report(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func combine(set setup, worlds, interests string) (setups []setup, err error) {
	for name := range strings.SplitSeq(strings.ToLower(interests), ",") {
		if set.strategy, err = strategyNamed(strings.TrimSpace(name)); err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(strings.ToLower(worlds), ",") {
			if set.spec, err = workload.Named(strings.TrimSpace(name)); err != nil {
				return nil, err
			}
			setups = append(setups, set)
		}
	}
	return setups, nil
}

// table prints each row as it comes, since a run takes a while.
func table(out io.Writer) func(result) error {
	heading := "world    interest    tick ms  floor ms  x floor  worst ms  B/client/s  floor B  visible pairs  allocs/tick  heap MB\n"
	return func(r result) error {
		_, err := fmt.Fprintf(out, "%s%-8s %-10s %8.3f %9.3f %8.2f %9.2f %11d %8d %14d %12.1f %8.1f\n", heading,
			r.World, r.Interest, r.TickMS, r.FloorTickMS, r.TimesFloor, r.WorstTickMS,
			r.BytesPerClientPerSec, r.FloorBytesPerClientPerSec, r.VisiblePairs, r.AllocsPerTick, r.LiveHeapMB)
		heading = ""
		return err
	}
}
