package planner

import (
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/parser"
)

// An Analysis says which figures an EXPLAIN asks for, and in which form.
type Analysis struct {
	Analyze, Timing, Summary bool
	JSON                     bool
}

var (
	// idleSwitches ask for what EXPLAIN prints anyway, or for what PostgreSQL prints only if there is any:
	// the use of its buffers and its log, and the settings that have steered its planner.
	idleSwitches    = []string{"verbose", "costs", "buffers", "wal", "settings", "generic_plan"}
	lackingSwitches = []string{"memory", "serialize", "flink"}
)

// AnalysisOf reads an EXPLAIN's options.
func AnalysisOf(e *parser.Explain) (Analysis, error) {
	var a Analysis
	switches := map[string]bool{}
	for _, o := range e.Options {
		var err error
		if o.Name == "format" {
			a.JSON, err = isJSONFormat(o)
		} else {
			switches[o.Name], err = isSwitchedOn(o)
		}
		if err != nil {
			return Analysis{}, err
		}
	}
	a.Analyze = switches["analyze"]
	for name, flag := range map[string]*bool{"timing": &a.Timing, "summary": &a.Summary} {
		on, given := switches[name]
		*flag = on || !given && a.Analyze
	}
	for _, name := range []string{"wal", "timing"} {
		if switches[name] && !a.Analyze {
			return Analysis{}, sql.Errorf(sql.InvalidParameterValue, "EXPLAIN option %s requires ANALYZE", strings.ToUpper(name))
		}
	}
	switch {
	case switches["generic_plan"] && a.Analyze:
		return Analysis{}, sql.Errorf(sql.InvalidParameterValue, "EXPLAIN options ANALYZE and GENERIC_PLAN cannot be used together")
	case a.JSON && !runsOnce(e.Statement):
		return Analysis{}, sql.Unsupported("EXPLAIN (FORMAT JSON) of a view or sink")
	}
	return a, nil
}

// runsOnce reports whether a statement is explained as an ad-hoc query or write.
func runsOnce(statement parser.Statement) bool {
	switch s := statement.(type) {
	case *parser.Query:
		return s.Emit == parser.Emit{}
	case *parser.Write, *parser.Execute, *parser.CreateTableAs:
		return true
	default:
		return false
	}
}

func isJSONFormat(o parser.Option) (bool, error) {
	switch o.Value {
	case "text", "json":
		return o.Value == "json", nil
	case "xml", "yaml":
		return false, sql.Unsupported("EXPLAIN (FORMAT %s)", strings.ToUpper(o.Value)).At(o.Pos)
	default:
		return false, sql.Errorf(sql.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": %q`, o.Value).At(o.Pos)
	}
}

func isSwitchedOn(o parser.Option) (bool, error) {
	value, err := codec.ParseText(sql.Bool.Type(), []byte(o.Value), time.UTC)
	switch lacking := slices.Contains(lackingSwitches, o.Name); {
	case lacking && (o.Value == "none" || err == nil && value.Word == 0):
		return false, nil
	case lacking:
		return false, sql.Unsupported("EXPLAIN %s", strings.ToUpper(o.Name)).At(o.Pos)
	case !slices.Contains(idleSwitches, o.Name) && o.Name != "analyze" && o.Name != "timing" && o.Name != "summary":
		return false, sql.Errorf(sql.SyntaxError, `unrecognized EXPLAIN option "%s"`, o.Name).At(o.Pos)
	case err != nil:
		return false, sql.Errorf(sql.SyntaxError, "%s requires a Boolean value", o.Name).At(o.Pos)
	default:
		return value.Word != 0, nil
	}
}
