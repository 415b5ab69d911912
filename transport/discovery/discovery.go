// Package discovery finds games on a LAN. A host calls [Announce], and a client calls [Find].
//
// The client broadcasts a query over UDP and IPv4, and each host of the same app answers it.
// Anybody on the network can answer, so treat what is found as a stranger's word.
package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Game is what a host announces. Its texts are UTF-8 with no control characters.
type Game struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Players is how many are playing, and MaxPlayers how many may, or 0 if that is not stated.
	Players    int `json:"players"`
	MaxPlayers int `json:"max_players"`
	// Address is what to give a transport's Dialer, such as ":7777" or "ws://:8080/play". If a host
	// leaves its IP address out or unspecified, [Find] puts in the one that answered.
	Address string `json:"address"`
}

// Config holds the settings of both sides. Its zero value works.
type Config struct {
	// Port is the UDP port on which hosts listen. Several may share it. The default is 27787.
	Port int
	// Wait is how long Find collects answers. The default is 1 s.
	Wait time.Duration
	// Targets are the IPv4 addresses that Find asks, for a network that has no broadcast. By
	// default it asks this machine, and the broadcast address of each network that it is on.
	Targets []netip.Addr
}

const defaultPort = 27787

func (c Config) checked(app string) (Config, error) {
	c.Port, c.Wait = cmp.Or(c.Port, defaultPort), cmp.Or(c.Wait, time.Second)
	switch {
	case c.Port < 0 || c.Port > 65535:
		return c, fmt.Errorf("the port %d is not a number from 1 to 65535", c.Port)
	case c.Wait < 0:
		return c, fmt.Errorf("the wait %v is negative", c.Wait)
	case app == "" || len(app) > maxAppBytes:
		return c, fmt.Errorf("the app's name has %d bytes, and needs 1 to %d", len(app), maxAppBytes)
	}
	for _, target := range c.Targets {
		if !target.Unmap().Is4() {
			return c, fmt.Errorf("the target %v is not an IPv4 address", target)
		}
	}
	return c, checkText("app's name", app)
}

func (g Game) check() error {
	if g.Players < 0 || g.MaxPlayers < 0 {
		return fmt.Errorf("the players, %d of %d, must not be negative", g.Players, g.MaxPlayers)
	}
	return errors.Join(checkText("name", g.Name), checkText("version", g.Version), checkText("address", g.Address))
}

func checkText(what, text string) error {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("the %s %q must be UTF-8 with no control characters", what, text)
	}
	return nil
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("discovery: %w", err)
}
