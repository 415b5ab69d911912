package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kagami/kagami/examples/world/audit"
)

type figure struct {
	name  string
	value float64
}

type figures []figure

// figures has 0 for a time that the run gave no occasion to measure.
func (w *world) figures(f *audit.Findings) figures {
	tally, totals := w.crowd.Tally(), w.fleet.Totals()
	return figures{
		{"handovers", float64(tally.Crossings + totals.ObjectHandovers)},
		{"lost", float64(f.Lost)},
		{"duplicated", float64(f.Duplicated)},
		{"diverged", float64(f.Diverged)},
		{"handover_pause_p99_ms", float64(tally.Pauses.Percentile(99).Milliseconds())},
		{"recovery_s", float64(slices.Max(append([]time.Duration{0}, w.recoveries...)).Milliseconds()) / 1000},
		{"player_handovers", float64(tally.Crossings)},
		{"handover_pause_p50_ms", float64(tally.Pauses.Percentile(50).Milliseconds())},
		{"frame_gap_p99_ms", float64(tally.Gaps.Percentile(99).Milliseconds())},
		{"kills", float64(len(w.recoveries))},
		{"logins", float64(tally.Logins)},
		{"trades", float64(totals.Trades)},
		{"objects", float64(f.Objects)},
		{"gold", float64(f.Gold)},
	}
}

func (all figures) print(out io.Writer, asJSON bool) error {
	format, start, between, end := "%-22s %s", "", "\n", "\n"
	if asJSON {
		format, start, between, end = "%q: %s", "{", ", ", "}\n"
	}
	var lines []string
	for _, f := range all {
		lines = append(lines, fmt.Sprintf(format, f.name, strconv.FormatFloat(f.value, 'f', -1, 64)))
	}
	_, err := io.WriteString(out, start+strings.Join(lines, between)+end)
	return err
}
