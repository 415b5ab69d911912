//go:build !linux

package kcp

func newOwnPort(s socket, sent *tally) (port, error) { return newPlainPort(s, sent), nil }
