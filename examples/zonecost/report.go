package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// mean returns the mean of a figure over the zones.
func mean(samples []sample, figure func(sample) float64) (sum float64) {
	for _, s := range samples[:zoneCount] {
		sum += figure(s)
	}
	return sum / zoneCount
}

// rate returns how much a figure rises in a second, in one zone.
func (s span) rate(figure func(sample) float64) float64 {
	return (mean(s.after, figure) - mean(s.before, figure)) / s.seconds
}

func report(out io.Writer, plain, zones span) error {
	cpu := func(s sample) float64 { return s.CPU.Seconds() }
	megabytes := func(s sample) float64 { return float64(s.Memory) / 1e6 }
	checkpoints := zones.rate(func(s sample) float64 { return float64(s.Cluster.Checkpoints) })
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range []struct {
		name  string
		value float64
	}{
		{"plain_cores", plain.rate(cpu)},
		{"zone_cores", zones.rate(cpu)},
		{"zone_over_plain", zones.rate(cpu) / plain.rate(cpu)},
		{"nats_cores_per_zone", (cpu(zones.after[zoneCount]) - cpu(zones.before[zoneCount])) / zones.seconds / zoneCount},
		{"plain_mb", mean(plain.after, megabytes)},
		{"zone_mb", mean(zones.after, megabytes)},
		{"players", mean(zones.after, func(s sample) float64 { return float64(s.Cluster.Players) })},
		{"ghosts", mean(zones.after, func(s sample) float64 { return float64(s.Cluster.Ghosts) })},
		{"player_handovers_per_s", zones.rate(func(s sample) float64 { return float64(s.Cluster.PlayerHandovers) })},
		{"object_handovers_per_s", zones.rate(func(s sample) float64 { return float64(s.Cluster.ObjectHandovers) })},
		{"checkpoints_per_s", checkpoints},
		{"checkpoint_ms", zones.rate(func(s sample) float64 { return s.Cluster.CheckpointTime.Seconds() * 1e3 }) / checkpoints},
		{"checkpoint_kb_per_s", zones.rate(func(s sample) float64 { return float64(s.Cluster.CheckpointBytes) / 1e3 })},
		{"ghost_kb_per_s", zones.rate(func(s sample) float64 { return float64(s.Cluster.GhostBytesSent) / 1e3 })},
		{"nats_kb_per_s", zones.rate(func(s sample) float64 { return float64(s.NATSBytes) / 1e3 })},
		{"nats_messages_per_s", zones.rate(func(s sample) float64 { return float64(s.NATSMessages) })},
	} {
		fmt.Fprintf(table, "%s\t%.3f\n", row.name, row.value)
	}
	return table.Flush()
}
