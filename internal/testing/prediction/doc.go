// Package prediction tests prediction from end to end, with real servers and clients.
package prediction
