package function

import "github.com/weirdb/weir/sql"

// These pass on the argument of LIMIT or OFFSET, and fail if it is negative.
const (
	CheckedLimit  = "::limit(int8)"
	CheckedOffset = "::offset(int8)"
)

func init() {
	register("",
		def(CheckedLimit+" int8", checkRowCount(sql.Errorf(sql.InvalidRowCountInLimit, "LIMIT must not be negative"))),
		def(CheckedOffset+" int8", checkRowCount(sql.Errorf(sql.InvalidRowCountInOffset, "OFFSET must not be negative"))),
	)
}

func checkRowCount(negative error) kernel {
	return try1(func(n int64) (int64, error) {
		if n < 0 {
			return 0, negative
		}
		return n, nil
	})
}
