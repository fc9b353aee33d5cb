package ingest

import (
	"testing"
	"time"
)

func TestSourcesGiveWayForATenthOfTheTime(t *testing.T) {
	const turn, turns = 50 * time.Millisecond, 2000
	for name, wanted := range map[string]func(int) bool{
		"one long lane":    func(int) bool { return true },
		"many short lanes": func(i int) bool { return i%4 < 2 },
	} {
		var c courtesy
		granted := 0
		for i := range turns {
			if c.grants(time.Unix(0, 0).Add(time.Duration(i)*turn), wanted(i)) {
				granted++
			}
		}
		if granted != turns/10 {
			t.Errorf("%s: sources gave way in %d of %d turns", name, granted, turns)
		}
	}
}
