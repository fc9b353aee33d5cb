package option

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/flink"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// OnFlink reports whether a view's options put it on Flink.
func OnFlink(o *catalog.Object) bool { return o.Options[jobs.OptionEngine] == "flink" }

// AsksForFlink reports whether a statement's options include engine = 'flink'.
func AsksForFlink(list []parser.Option) bool {
	return slices.ContainsFunc(list, func(o parser.Option) bool { return o.Name == jobs.OptionEngine && strings.EqualFold(o.Value, "flink") })
}

func parallelism(name, value string) (string, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > flink.MaxParallelism {
		return "", Invalid(name, value, fmt.Sprintf("a whole number from 1 to %d", flink.MaxParallelism))
	}
	return strconv.Itoa(n), nil
}

// checkpointInterval stays well below the time after which Kafka aborts a transaction.
func checkpointInterval(name, value string) (string, error) {
	if d, err := policy.Duration(value); err != nil || d < (100*time.Millisecond).Microseconds() || d > (5*time.Minute).Microseconds() {
		return "", Invalid(name, value, "an interval from '100 milliseconds' to '5 minutes'")
	}
	return value, nil
}

// checkEngineOptions refuses the options that a view's engine has no use for.
func checkEngineOptions(o *catalog.Object) error {
	for _, name := range slices.Sorted(maps.Keys(o.Options)) {
		switch name {
		case jobs.OptionParallelism, jobs.OptionInterval:
			if !OnFlink(o) {
				return sql.Errorf(sql.InvalidParameterValue, "option %q needs engine = 'flink'", name)
			}
		case policy.TTL, policy.TTLColumn, policy.TTLRetract, policy.KeepState:
			if OnFlink(o) {
				return sql.Unsupported("the option %q with engine = 'flink'", name)
			}
		}
	}
	return nil
}
