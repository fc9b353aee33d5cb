package sqllogictest

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// dialect is the engine that Weir stands for in skipif and onlyif.
const dialect = "postgresql"

// A record is a statement or a query, with what it must give.
type record struct {
	line int
	sql  string
	// types has a letter for each column of a query. It is empty for a statement.
	types string
	sort  string
	want  []string
	// fails marks "statement error".
	fails bool
}

// parse returns the records of a file that apply.
func parse(text string) []record {
	var records []record
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for start := 0; start < len(lines); {
		end := start
		for end < len(lines) && lines[end] != "" {
			end++
		}
		block := slices.DeleteFunc(slices.Clone(lines[start:end]), func(l string) bool { return strings.HasPrefix(l, "#") })
		block, applies := conditions(block)
		if applies && len(block) > 0 {
			head := strings.Fields(block[0])
			switch head[0] {
			case "halt":
				return records
			case "statement":
				records = append(records, record{line: start + 1, sql: strings.Join(block[1:], "\n"), fails: head[1] == "error"})
			case "query":
				records = append(records, parseQuery(start+1, head, block[1:]))
			}
		}
		start = end + 1
	}
	return records
}

// conditions takes the skipif and onlyif lines off a block.
func conditions(block []string) (rest []string, applies bool) {
	applies = true
	for ; len(block) > 0; block = block[1:] {
		words := strings.Fields(block[0])
		if len(words) < 2 || words[0] != "skipif" && words[0] != "onlyif" {
			break
		}
		applies = applies && (words[1] == dialect) == (words[0] == "onlyif")
	}
	return block, applies
}

func parseQuery(line int, head, body []string) record {
	r := record{line: line, types: head[1]}
	if len(head) > 2 {
		r.sort = head[2]
	}
	if i := slices.Index(body, "----"); i >= 0 {
		body, r.want = body[:i], body[i+1:]
	}
	r.sql = strings.Join(body, "\n")
	return r
}

// format prints a value, nil for NULL, as the letter of its column asks.
func format(value []byte, letter byte) string {
	text := string(value)
	switch {
	case value == nil:
		return "NULL"
	case letter == 'T' && text == "":
		return "(empty)"
	case letter == 'T':
		printable := []byte(text)
		for i, c := range printable {
			if c < ' ' || c > '~' {
				printable[i] = '@'
			}
		}
		return string(printable)
	}
	if whole, _, _ := strings.Cut(text, "."); letter == 'I' && !strings.Contains(text, "e") {
		n, _ := strconv.ParseInt(whole, 10, 64) // text that is no number counts as zero
		return strconv.Itoa(int(int32(n)))
	}
	f, _ := strconv.ParseFloat(text, 64)
	if letter == 'I' {
		return strconv.Itoa(int(int32(f)))
	}
	return fmt.Sprintf("%.3f", f)
}

// answer turns formatted rows into the lines that the file holds for r.
func (r record) answer(rows [][]string) []string {
	if r.sort == "rowsort" {
		rows = sorted(rows)
	}
	values := slices.Concat(rows...)
	if r.sort == "valuesort" {
		slices.Sort(values)
	}
	if len(r.want) != 1 || !strings.Contains(r.want[0], " values hashing to ") {
		return values
	}
	hash := md5.New()
	for _, v := range values {
		hash.Write([]byte(v + "\n"))
	}
	return []string{fmt.Sprintf("%d values hashing to %x", len(values), hash.Sum(nil))}
}

func sorted(rows [][]string) [][]string {
	return slices.SortedFunc(slices.Values(rows), slices.Compare)
}

func TestReadingRecords(t *testing.T) {
	records := parse("statement error\r\nBAD\r\n\r\nskipif postgresql # no\nquery I\nSELECT 1\n----\n1\n\n" +
		"onlyif mysql\nhalt\n\nskipif mysql\nquery IRT rowsort label-1\nSELECT\n2\n----\n-1\n0.500\n(empty)\n\nhalt\n\nstatement ok\nX\n")
	if len(records) != 2 || !records[0].fails || records[1].sql != "SELECT\n2" {
		t.Fatalf("got %+v", records)
	}
	row := []string{format([]byte("-1.9"), 'I'), format([]byte("0.5"), 'R'), format([]byte{}, 'T')}
	if got := records[1].answer([][]string{row}); !slices.Equal(got, records[1].want) {
		t.Errorf("got %q, want %q", got, records[1].want)
	}
}
