package machine_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
)

var rewrite = flag.Bool("rewrite", false, "record the scripts' results")

// A script has one command on each line, and under it the lines of its result, which start with a bar.
//
//	table NAME, view NAME QUERY    make one
//	step TABLE WEIGHT K V, ...     an entry with those changes; "overrun VIEW" among them cancels that view within its step
//	hang TABLE WEIGHT K V, ...     the same entry is journalled, the server is killed, and its replay overruns as it says
//	pause NAME, resume NAME
//	hold                           a snapshot of the present epoch is in use from now on
//	run NAME                       a run of a lagging view; "start NAME" and "land NAME" are its two halves
//	rejoin NAME, checkpoint, crash
//	rows NAME, changes NAME, lanes show what there is
func TestScripts(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s, want := &script{rig: newRig(t), runs: map[string]*machine.Run{}}, string(must(os.ReadFile(path)))
			var got strings.Builder
			for line := range strings.Lines(want) {
				if strings.HasPrefix(line, "|") {
					continue
				}
				got.WriteString(line)
				if command := strings.TrimSpace(line); command != "" && command[0] != '#' {
					for _, result := range s.do(command) {
						fmt.Fprintln(&got, "|", result)
					}
				}
			}
			if *rewrite {
				check(os.WriteFile(path, []byte(got.String()), 0o600))
			} else if got.String() != want {
				t.Errorf("the script gave:\n%s", &got)
			}
		})
	}
}

type script struct {
	*rig
	runs map[string]*machine.Run
}

func (s *script) do(command string) []string {
	verb, rest, _ := strings.Cut(command, " ")
	switch verb {
	case "table":
		s.createTable(rest)
	case "view":
		name, query, _ := strings.Cut(rest, " ")
		s.createView(name, query)
	case "step":
		e := s.entry(rest)
		s.submit(e)
		return []string{fmt.Sprint("epoch ", e.Epoch)}
	case "hang":
		e := s.entry(rest)
		s.journal(e)
		s.lastEntry = e.Limit
		s.crash()
		s.lastEntry = nil
	case "pause", "resume":
		s.setPaused(rest, verb == "pause")
	case "hold":
		s.held = append(s.held, graph.Stop{Epoch: s.Epoch(), Now: s.Now()})
	case "run":
		return refused(s.run(s.node(rest)))
	case "start":
		s.runs[rest] = s.StartRun(s.node(rest), s.Now(), s.held)
		s.runs[rest].Compute(1, nil, func() bool { return false })
	case "land":
		s.land(s.runs[rest])
		delete(s.runs, rest)
	case "rejoin":
		return refused(s.rejoin(s.node(rest)))
	case "checkpoint":
		s.checkpoint()
	case "crash":
		for run := range maps.Values(s.runs) {
			run.Release()
		}
		clear(s.runs)
		s.crash()
	case "rows":
		return s.rows(s.node(rest))
	case "changes":
		return s.changes(s.node(rest))
	case "lanes":
		return s.lanes()
	default:
		s.t.Fatalf("unknown command %q", command)
	}
	return nil
}

func refused(done bool) []string {
	if done {
		return nil
	}
	return []string{"it cannot"}
}

func (s *script) entry(changes string) *machine.Entry {
	e, limit := s.next(), overruns{}
	for part := range strings.SplitSeq(changes, ",") {
		fields := strings.Fields(part)
		if fields[0] == "overrun" {
			limit[s.node(fields[1]).ID()] = 2
			continue
		}
		number := func(i int) int64 { return must(strconv.ParseInt(fields[i], 10, 64)) }
		table := s.node(fields[0]).Object
		b := changelog.NewBatch(table.Types(), 1)
		b.AppendValues(number(1), sql.WordValue(number(2)), sql.WordValue(number(3)))
		e.Add(table.ID, b)
	}
	e.Limit = limit
	return e
}

func (s *script) changes(n *graph.Node) (lines []string) {
	check(n.History.Log.Read(0, s.Epoch(), func(epoch changelog.Epoch, b *changelog.Batch) error {
		for _, row := range slices.Sorted(slices.Values(format(b))) {
			lines = append(lines, fmt.Sprintf("epoch %d: %s", epoch, row))
		}
		return nil
	}))
	return lines
}

func (s *script) lanes() []string {
	lines := []string{fmt.Sprint("the machine is at ", s.Epoch())}
	for _, n := range s.Graph.Lagging {
		lines = append(lines, fmt.Sprintf("%s has applied %d, and shows %d", n.Object.Name, n.Lane.Applied, n.Lane.Shown))
	}
	return lines
}
