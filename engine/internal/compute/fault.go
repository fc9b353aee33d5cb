package compute

import (
	"errors"

	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// Fault returns why a step has failed, or nil if the fault is the server's.
// A SQL error, damaged state or a bug would come again on replay, so it is the dataflow's own.
func Fault(err error) *sql.Error {
	if crash, panicked := errors.AsType[*incremental.PanicError](err); panicked {
		return sql.Errorf(sql.InternalError, "internal error: %v", crash.Value)
	}
	if damage, damaged := errors.AsType[*storage.DamageError](err); damaged {
		return sql.Errorf(damage.SQLState(), "%v", damage)
	}
	if fault, ok := errors.AsType[*sql.Error](err); ok && !isDiskFault(fault) {
		return fault
	}
	return nil
}

func isDiskFault(e *sql.Error) bool {
	return e.Code == sql.IOError || e.Code == sql.DataCorrupted || e.Code == sql.DiskFull
}
