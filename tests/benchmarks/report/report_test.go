package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestResultsAddUpAcrossRuns(t *testing.T) {
	dir := t.TempDir()
	for _, r := range []Result{
		{"Nexmark", "q10", map[Measure][]float64{Events: {1e6}, Weir: {100}}},
		{"Nexmark", "q10", map[Measure][]float64{Events: {1e6}, Weir: {9, 1, 0.5}, View: {5}, Peer: {25}}},
		{"Nexmark", "q9", map[Measure][]float64{Events: {1e6}, Weir: {2}, View: {8}, Peer: {8}, Floor: {0.5}}},
		{"Memory", "q4", map[Measure][]float64{Events: {1e6}, Weir: {2}, PeakMiB: {900, 1300, 900}, Peer: {6}, PeerStopped: {1}}},
		{"TPCHQueries", "q1", map[Measure][]float64{Weir: {1}, Peer: {8}}},
		{"TPCHQueries", "q2", map[Measure][]float64{Weir: {2}, Peer: {1}}},
		{"OneJoin", "50", map[Measure][]float64{Weir: {5}, OneView: {2}, DiskMB: {70}, OneViewDiskMB: {20}}},
		{"Inserts", "16", map[Measure][]float64{Weir: {12345}}},
	} {
		if err := Save(dir, r); err != nil {
			t.Fatal(err)
		}
	}
	tables, err := os.ReadFile(filepath.Join(dir, "results.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"| 10.0 times, the least 4.0 | yes, on 2 of 20 |",
		"| 2.2 times | no, on 2 of 20 |",
		"| geometric mean at least 1.5 times | 2.00 times | yes, on 2 of 22 |",
		"| at most 3 times | 2.5 times | yes |\n| Their disk, against one | at most 3 times | 3.5 times | no |",
		"| 1300 MiB | no, on 1 of 20 |",
		"| 3.00 times or more | yes, on 1 of 20 |",
		"under a view, against PostgreSQL | a ratio of at least 1 | – | – |",
		"| q9 | 1,000,000 | 500,000 | 125,000 | 125,000 | 2,000,000 | 4.0 | 1.0 |\n| q10 | 1,000,000 | 1,000,000 | 200,000 | 40,000 | – | 25.0 | 5.0 |",
		"| q4 | 1,000,000 | 1,300 | 500,000 | under 167,000 | over 3.0 |",
		"| 16 | 12,300 | – | – |",
	} {
		if !strings.Contains(string(tables), want) {
			t.Errorf("no %q in\n%s", want, tables)
		}
	}
	picture, err := os.ReadFile(filepath.Join(dir, "nexmark.svg"))
	if err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Rects []struct {
			Height string `xml:"height,attr"`
		} `xml:"rect"`
	}
	// After the background and the legend comes q9's first bar, a quarter as high as the plot.
	if err := xml.Unmarshal(picture, &svg); err != nil || len(svg.Rects) != 10 || svg.Rects[4].Height != "67.5" {
		t.Errorf("the chart is wrong (%v):\n%s", err, picture)
	}
}
