// Package judge compares a driver's events with those that were recorded, and its world with a server's.
package judge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/wire"
)

// Recording returns the first difference between NAME.want and NAME.got in a folder, or nil.
func Recording(dir, name string) error {
	recording, err := script.Read(dir, name)
	if err != nil {
		return err
	}
	var lines [2][][]byte
	for i, extension := range []string{".want", ".got"} {
		text, err := os.ReadFile(filepath.Join(dir, name+extension))
		if err != nil {
			return err
		}
		lines[i] = slices.Collect(bytes.Lines(text))
	}
	want, got, welcomes := lines[0], lines[1], welcomesIn(recording)
	for i, step := range recording.Steps[:min(len(want), len(got), len(recording.Steps))] {
		if err := compareLines(want[i], got[i], welcomes); err != nil {
			return fmt.Errorf("%s\nline %d, at %d µs, after %s:\n%w", recording.About, i+1, step.At, brief(step.Do), err)
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("%s.got has %d lines for %d steps", name, len(got), len(want))
	}
	return nil
}

// Forget removes what a driver has written in a folder, which would pass for the next one's.
func Forget(dir string) error {
	names, err := script.Names(dir)
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name+".got")))
	}
	return err
}

func welcomesIn(recording *script.Recording) (welcomes []*wire.Welcome) {
	for _, step := range recording.Steps {
		for _, a := range step.Do {
			if a.Name() == "receive" && strings.HasPrefix(a.Text(3), "01") {
				if w, err := wire.ParseWelcome(a.Bytes(3)); err == nil {
					welcomes = append(welcomes, w)
				}
			}
		}
	}
	return welcomes
}

// groupOf tells apart the events whose order among one another is the client's to choose.
func groupOf(event script.Item) int {
	switch event.Name() {
	case "dial", "send", "close":
		return 0
	case "reply", "failure", "unanswered", "page", "joined", "refused", "enter", "notEntered":
		return 1
	}
	return 2
}

func compareLines(wantLine, gotLine []byte, welcomes []*wire.Welcome) error {
	if bytes.Equal(wantLine, gotLine) {
		return nil
	}
	var groups [2][3][]script.Item
	for i, line := range [][]byte{wantLine, gotLine} {
		var events []script.Item
		if err := json.Unmarshal(line, &events); err != nil {
			return fmt.Errorf("it is not a list of events: %w", err)
		}
		for _, e := range events {
			groups[i][groupOf(e)] = append(groups[i][groupOf(e)], e)
		}
	}
	for _, group := range []int{2, 1, 0} { // callbacks explain most
		want, got := groups[0][group], groups[1][group]
		for i := range max(len(want), len(got)) {
			switch {
			case i == len(got):
				return fmt.Errorf("  missing %s", brief(want[i]))
			case i == len(want):
				return fmt.Errorf("  unexpected %s", brief(got[i]))
			}
			if err := compareEvents(want[i], got[i], welcomes); err != nil {
				return fmt.Errorf("  %w\n  want %s\n  got  %s", err, brief(want[i]), brief(got[i]))
			}
		}
	}
	return nil
}

func compareEvents(want, got script.Item, welcomes []*wire.Welcome) error {
	if want.Name() != got.Name() || len(want) != len(got) {
		return errOtherEvent
	}
	switch last := len(want) - 1; {
	case want.Name() == "send":
		if err := compare("send", []any(want[:last]), []any(got[:last]), 0); err != nil {
			return err
		}
		return comparePayloads(want.Bytes(last), got.Bytes(last), welcomes)
	case want.Name() == "disconnect" && want.Int(2) == 0:
		want, got = want[:last], got[:last]
	case want.Name() == "correction": // its other numbers are whole
		return compare("correction", []any(want), []any(got), distanceTolerance)
	}
	return compare(want.Name(), []any(want), []any(got), 0)
}

// brief returns v as JSON, with the end cut off if it is long.
func brief(v any) string {
	const most = 600
	text, _ := json.Marshal(v)
	if len(text) > most {
		return strings.ToValidUTF8(string(text[:most]), "") + "…"
	}
	return string(text)
}
