// Package transport defines how bytes move between a server and its clients.
package transport
