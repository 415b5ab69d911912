// Package transfers tests the moving of players between servers, through the public API.
package transfers
