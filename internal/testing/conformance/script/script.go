// Package script is the format of the conformance suite's files, which its README describes.
package script

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Version is that of the format.
const Version = 1

// A Recording is what a driver is given of one session.
type Recording struct {
	Version int    `json:"version"`
	About   string `json:"about"`
	Config  Config `json:"config"`
	Steps   []Step `json:"steps"`
}

// A Step is what happens at one moment.
type Step struct {
	At Micros `json:"at"`
	Do []Item `json:"do"`
}

// Micros is a time in microseconds.
type Micros int64

// MicrosOf rounds d down.
func MicrosOf(d time.Duration) Micros { return Micros(d.Microseconds()) }

// Duration undoes MicrosOf.
func (m Micros) Duration() time.Duration { return time.Duration(m) * time.Microsecond }

// Hex is bytes, as JSON has them here.
type Hex []byte

// MarshalText implements encoding.TextMarshaler.
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// A Config holds a client's settings.
type Config struct {
	Credentials         Hex     `json:"credentials"`
	Route               string  `json:"route"`
	Version             string  `json:"version"`
	ManualReady         bool    `json:"manualReady"`
	Timeline            bool    `json:"timeline"`
	ConnectTimeout      Micros  `json:"connectTimeout"`
	RequestTimeout      Micros  `json:"requestTimeout"`
	MaxObjects          int     `json:"maxObjects"`
	SendQueueBytes      int     `json:"sendQueueBytes"`
	PredictionTolerance float64 `json:"predictionTolerance"`
	Smoothness          float64 `json:"smoothness"`
	MinDelay            Micros  `json:"minDelay"`
	MaxDelay            Micros  `json:"maxDelay"`
	Extrapolation       Micros  `json:"extrapolation"`
	Challenges          bool    `json:"challenges"`
	Rooms               bool    `json:"rooms"`
}

// Defaults returns a client's default settings, with a handler of challenges.
func Defaults() Config {
	return Config{ConnectTimeout: 30e6, RequestTimeout: 30e6, MaxObjects: 1 << 20, SendQueueBytes: 8 << 20, Smoothness: 0.9, Challenges: true}
}

// An Item is an action or an event: a name and its arguments. Its accessors are for one that has
// been read from JSON, or is [Item.Plain]. They give zero for what is missing or of another type.
type Item []any

// Plain returns the item as reading its JSON would. It panics if there can be no JSON.
func (it Item) Plain() (plain Item) {
	text, err := json.Marshal(it)
	if err == nil {
		err = json.Unmarshal(text, &plain)
	}
	if err != nil {
		panic(err)
	}
	return plain
}

// Arg returns the element at i, where the name is at 0.
func Arg[T any](it Item, i int) (arg T) {
	if i < len(it) {
		arg, _ = it[i].(T)
	}
	return arg
}

// Name returns what kind of action or event it is.
func (it Item) Name() string { return it.Text(0) }

// Text returns a string.
func (it Item) Text(i int) string { return Arg[string](it, i) }

// Int returns a whole number.
func (it Item) Int(i int) int { return int(Arg[float64](it, i)) }

// ID returns a netId.
func (it Item) ID(i int) uint64 { return uint64(Arg[float64](it, i)) }

// Time returns a time.
func (it Item) Time(i int) time.Duration { return Micros(Arg[float64](it, i)).Duration() }

// Bytes returns what a string of hex stands for.
func (it Item) Bytes(i int) []byte {
	b, _ := hex.DecodeString(it.Text(i))
	return b
}

func (it Item) String() string {
	text, _ := json.Marshal(it)
	return string(text)
}

// Names returns the recordings in a folder.
func Names(dir string) (names []string, err error) {
	err = readJSON(filepath.Join(dir, "index.json"), &names)
	return names, err
}

// Read returns a recording in a folder.
func Read(dir, name string) (*Recording, error) {
	r := new(Recording)
	if err := readJSON(filepath.Join(dir, name+".json"), r); err != nil {
		return nil, err
	}
	if r.Version != Version {
		return nil, fmt.Errorf("%s has version %d of the format, not %d: record it again", name, r.Version, Version)
	}
	return r, nil
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// WriteLines writes each value as a line of JSON.
func WriteLines[T any](path string, values ...T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	for _, v := range values {
		if err := encoder.Encode(v); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}
