package engine

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

const planColumn = "QUERY PLAN"

// An explainReport is what an EXPLAIN has found.
type explainReport struct {
	planner.Analysis
	lines []string
	// tree is the plan for FORMAT JSON.
	tree planner.Tree
	// took is how long the statement ran under ANALYZE, and otherwise how long it was planned.
	took time.Duration
}

// listing returns the report in the form that was asked for.
func (r *explainReport) listing() (*listing, error) {
	timed := "Planning Time"
	if r.Analyze {
		timed = "Execution Time"
	}
	if !r.JSON {
		if r.Summary {
			r.lines = append(r.lines, timed+": "+milliseconds(r.took))
		}
		return singleColumn(planColumn, r.lines), nil
	}
	fields := map[string]any{"Plan": r.tree}
	if r.Summary {
		fields[timed] = float64(r.took.Microseconds()) / 1000
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode([]any{fields}); err != nil {
		return nil, fmt.Errorf("writing a plan as JSON: %w", err)
	}
	l := singleColumn(planColumn, []string{strings.TrimSpace(text.String())})
	l.kind = sql.JSON
	return l, nil
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f ms", d.Seconds()*1000) }
