package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
)

type report struct {
	Shots int `json:"shots"`
	Hits  int `json:"hits"`
	// Corrections are those that no push or teleport explains, and Explained are the others.
	Corrections int `json:"corrections"`
	Explained   int `json:"explained_corrections"`
	// InputBytes is all the payload from the soldier's client that sent the most.
	InputBytes int   `json:"input_bytes_per_sec"`
	MeanRewind int64 `json:"mean_rewind_ms"`
}

func newReport(srv *battle, bots []*bot, uploads []float64) report {
	r := report{
		Hits:       srv.hits,
		InputBytes: int(slices.Max(uploads)),
		MeanRewind: (srv.rewound / time.Duration(max(1, srv.rewinds))).Milliseconds(),
	}
	for _, b := range bots {
		r.Shots, r.Corrections, r.Explained = r.Shots+b.shots, r.Corrections+b.corrections, r.Explained+b.explained
	}
	return r
}

func (r report) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(r)
	}
	_, err := fmt.Fprintf(w, `shots                  %d
hits                   %d
corrections            %d
explained_corrections  %d
input_bytes_per_sec    %d
mean_rewind_ms         %d
`, r.Shots, r.Hits, r.Corrections, r.Explained, r.InputBytes, r.MeanRewind)
	return err
}
