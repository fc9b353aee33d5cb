package function

import "github.com/weirdb/weir/sql"

// The entries that stand for FOR UPDATE and its kin. Each takes the number of one of the statement's locks, and then a row's key.
const (
	// LockRow locks the row, and is true.
	LockRow = "lock row"
	// RowIsFree says whether the row could be locked without waiting.
	RowIsFree = "row is free"
)

// RowLocks answers LockRow and RowIsFree.
type RowLocks interface {
	Lock(lock int, key []sql.Value) error
	IsFree(lock int, key []sql.Value) bool
}

func init() {
	register("",
		def(LockRow+"(int4, variadic any) bool", fromRowLocks(func(l RowLocks, lock int, key []sql.Value) (bool, error) {
			return true, l.Lock(lock, key)
		})).volatile(),
		def(RowIsFree+"(int4, variadic any) bool", fromRowLocks(func(l RowLocks, lock int, key []sql.Value) (bool, error) {
			return l.IsFree(lock, key), nil
		})).volatile(),
	)
}

func fromRowLocks(f func(l RowLocks, lock int, key []sql.Value) (bool, error)) kernel {
	return values(func(c *Call, args []sql.Value) (bool, error) {
		if c.Env.RowLocks == nil {
			return false, sql.Unsupported("locking rows in this kind of statement")
		}
		return f(c.Env.RowLocks, int(args[0].Word), args[1:])
	})
}
