package flinksql

import (
	"fmt"
	"regexp"
	"strconv"
)

// stages holds named values of each row of a table, in layers of which each reads only those before it.
type stages struct {
	// prefix begins each name.
	prefix string
	layers [][]string
	// depths holds the layer of each value, and named each value by its expression.
	depths []int
	named  map[string]value
	names  *regexp.Regexp
}

func newStages(prefix string) *stages {
	return &stages{prefix: prefix, named: map[string]value{}, names: regexp.MustCompile("`" + prefix + "(\\d+)`")}
}

// once keeps Flink from copying an expression to each of its uses, which it does unless that is not deterministic.
func once(v value) value { return v.of("CASE WHEN RAND() < 2 THEN %s END", v) }

// let returns a name for v, which is then computed once for each row. Without stages it returns v.
func (s *stages) let(v value) value {
	if s == nil {
		return v
	}
	if name, known := s.named[v.sql]; known {
		return value{name.sql, v.flinkType}
	}
	depth := 0
	for _, match := range s.names.FindAllStringSubmatch(v.sql, -1) {
		// A string constant may look like a name.
		if number, _ := strconv.Atoi(match[1]); number < len(s.depths) {
			depth = max(depth, s.depths[number]+1)
		}
	}
	if depth == len(s.layers) {
		s.layers = append(s.layers, nil)
	}
	name := v.of("%s", quoteName(fmt.Sprint(s.prefix, len(s.depths))))
	s.layers[depth] = append(s.layers[depth], once(v).sql+" AS "+name.sql)
	s.depths, s.named[v.sql] = append(s.depths, depth), name
	return name
}

// addStages returns the name of a relation that has a table's columns and the named values.
func (t *translator) addStages(s *stages, table string) string {
	for _, items := range s.layers {
		table = t.add(newRelation(), "SELECT *, %s FROM %s", list(items), table).name
	}
	return table
}
