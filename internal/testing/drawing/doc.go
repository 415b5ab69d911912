// Package drawing tests what players see. A server ticks and clients draw, each at its own rate,
// over simulated links and on a simulated clock.
package drawing
