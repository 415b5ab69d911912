// Package record makes the conformance suite's recordings. Each scenario plays the Go client's
// driver against real servers on a simulated link, or against payloads made by hand. It says
// which events it is about, and compares the client's world with the server's, so a recording
// holds more than whatever the Go client happens to do.
package record

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netclient/codegen"
)

// A scenario is one recording.
type scenario struct {
	name, about string
	configure   func(c *script.Config) // may be nil
	play        func(s *session)
}

// onTimeline returns the scenarios, and each again with Config.Timeline.
func onTimeline(scenarios ...scenario) []scenario {
	for _, plain := range scenarios {
		scenarios = append(scenarios, scenario{plain.name + "-timeline", plain.about + " On a timeline.", func(c *script.Config) {
			if c.Timeline = true; plain.configure != nil {
				plain.configure(c)
			}
		}, plain.play})
	}
	return scenarios
}

// Games is the usual number of random games, and of games from the simulation.
const Games = 12

// Folder writes the schema, the recordings with their expected events, and an index of them.
// games is the number of random games. Tickets and room codes come from crypto/rand.
func Folder(dir string, games int) error {
	schema, err := codegen.JSON(game.Schema, game.Options...)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "schema.json"), schema, 0o666); err != nil {
		return err
	}
	return write(dir, nil, slices.Concat(
		logins, objects, calls, motions, predictions, resumes, transfers, failedTransfers, lobbies, additions, foreignValues(), malformed(), randomGames(games),
	))
}

// write adds scenarios to the recordings that a folder has.
func write(dir string, names []string, scenarios []scenario) error {
	var errs []error
	for _, sc := range scenarios {
		if err := sc.write(dir); err != nil {
			errs = append(errs, fmt.Errorf("recording %s: %w", sc.name, err))
		} else {
			names = append(names, sc.name)
		}
	}
	return errors.Join(append(errs, script.WriteLines(filepath.Join(dir, "index.json"), names))...)
}

func (sc scenario) write(dir string) (err error) {
	config := script.Defaults()
	if sc.configure != nil {
		sc.configure(&config)
	}
	seed := fnv.New64a()
	seed.Write([]byte(sc.name))
	s, err := newSession(config, rand.New(rand.NewPCG(seed.Sum64(), 0)))
	if err != nil {
		return err
	}
	defer s.closeServers()
	if err := s.try(sc.play); err != nil {
		return err
	}
	path := filepath.Join(dir, sc.name)
	if err := os.RemoveAll(path + ".got"); err != nil { // an earlier run's would pass for this one's
		return err
	}
	if err := script.WriteLines(path+".want", s.events...); err != nil {
		return err
	}
	return script.WriteLines(path+".json", script.Recording{Version: script.Version, About: sc.about, Config: config, Steps: s.steps})
}
