package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

type result struct {
	clients, connected, disconnects, diverged int
	clientsCores                              float64
	firstFault                                error
	game, overloaded, bare                    period // the last two only if asked for
}

func (r *result) fault(err error) {
	if r.firstFault == nil {
		r.firstFault = err
	}
}

func (r *result) verdict() error {
	if r.firstFault == nil {
		return nil
	}
	return fmt.Errorf("of %d clients %d connected, %d were dropped and %d diverged; for one, %w",
		r.clients, r.connected, r.disconnects, r.diverged, r.firstFault)
}

type figure struct {
	name  string
	value float64
}

func (p period) perSecond(count uint64) float64 { return float64(count) / p.elapsed.Seconds() }
func (p period) tickRate() float64              { return p.perSecond(uint64(len(p.ticks))) }
func (p period) cores() float64                 { return p.cpu.Seconds() / p.elapsed.Seconds() }
func (p period) heapMB() float64                { return float64(p.heapBytes) / 1e6 }

// figures gives datagrams and bytes from the server to the clients, headers included.
func (r *result) figures() []figure {
	g, clients := r.game, float64(max(1, r.connected))
	out := g.traffic.out
	figures := []figure{
		{"connected", float64(r.connected)},
		{"disconnects", float64(r.disconnects)},
		{"diverged", float64(r.diverged)},
		{"ticks_per_sec", g.tickRate()},
		{"commands_per_client_per_sec", g.perSecond(g.commands) / clients},
		{"tick_p99_ms", g.ticks[(99*len(g.ticks)-1)/100].Seconds() * 1000},
		{"server_cpu", g.cores()},
		{"clients_cpu", r.clientsCores},
		{"server_heap_mb", g.heapMB()},
		{"datagrams_per_client_per_tick", float64(out.datagrams) / clients / float64(len(g.ticks))},
		{"wire_bytes_per_client_per_sec", math.Round(g.perSecond(out.bytes+out.datagrams*g.traffic.headers) / clients)},
	}
	if p := r.overloaded; p.elapsed > 0 {
		figures = append(figures, figure{"overloaded_ticks_per_sec", p.tickRate()}, figure{"overloaded_heap_mb", p.heapMB()})
	}
	if p := r.bare; p.elapsed > 0 {
		figures = append(figures, figure{"bare_udp_cpu", p.cores()}, figure{"times_bare_udp", g.cores() / p.cores()},
			figure{"bare_udp_ticks_per_sec", p.tickRate()},
			figure{"bare_udp_commands_per_client_per_sec", p.perSecond(p.commands) / clients})
	}
	return figures
}

func (r *result) print(w io.Writer, asJSON bool) error {
	var table strings.Builder
	object := map[string]float64{}
	for _, f := range r.figures() {
		object[f.name] = math.Round(f.value*1000) / 1000
		fmt.Fprintf(&table, "%-37s %s\n", f.name, strconv.FormatFloat(object[f.name], 'f', -1, 64))
	}
	if asJSON {
		return json.NewEncoder(w).Encode(object)
	}
	_, err := io.WriteString(w, table.String())
	return err
}
