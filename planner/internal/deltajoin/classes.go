package deltajoin

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/planner/plan"
)

// classes holds the sets of columns that a join makes equal. Each is sorted, and so is the list.
type classes [][]plan.TableColumn

func compareColumns(a, b plan.TableColumn) int {
	return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Column, b.Column))
}

// of returns the class of a column, which is nil if it equals no other.
func (cs classes) of(c plan.TableColumn) []plan.TableColumn {
	for _, class := range cs {
		if slices.Contains(class, c) {
			return class
		}
	}
	return nil
}

// unite makes two columns equal.
func (cs *classes) unite(a, b plan.TableColumn) {
	united := slices.Concat(cs.of(a), cs.of(b), []plan.TableColumn{a, b})
	slices.SortFunc(united, compareColumns)
	others := slices.DeleteFunc(*cs, func(class []plan.TableColumn) bool { return slices.Contains(united, class[0]) })
	*cs = append(others, slices.Compact(united))
	slices.SortFunc(*cs, func(x, y []plan.TableColumn) int { return compareColumns(x[0], y[0]) })
}

// pairs returns the fewest equalities that make the classes.
func (cs classes) pairs() (pairs [][2]plan.TableColumn) {
	for _, class := range cs {
		for _, c := range class[1:] {
			pairs = append(pairs, [2]plan.TableColumn{class[0], c})
		}
	}
	return pairs
}
