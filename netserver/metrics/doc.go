// Package metrics exports a server's [netserver.Stats] to Prometheus.
//
//  1. Register [NewCollector] with a registry, under a name for each server.
//  2. Serve the registry with promhttp.
//  3. When a server closes, unregister its collector, which otherwise keeps the server
//     in memory and goes on reporting its last figures.
//
// A scrape reads the figures of the last tick, and never waits for the next one.
package metrics
