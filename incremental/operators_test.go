package incremental

import (
	"slices"
	"testing"

	"github.com/weirdb/weir/planner/plan"
)

func TestEveryOperatorHasAnImplementation(t *testing.T) {
	for _, name := range plan.Operators() {
		if implementations[name] == nil {
			t.Errorf("the %s operator has no line in operators.go", name)
		}
	}
}

// An operator that package plan has not registered runs at first, but no stored plan that has it can be read back.
func TestEveryImplementedOperatorIsRegistered(t *testing.T) {
	for name := range implementations {
		if !slices.Contains(plan.Operators(), name) {
			t.Errorf("the file of the %s operator in package plan does not call register", name)
		}
	}
}
