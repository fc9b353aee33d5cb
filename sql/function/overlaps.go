package function

import (
	"fmt"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// SQL's OVERLAPS takes two periods, each a start and then an end or a length.
func init() {
	for t, add := range map[string]func(*Call, int64, []byte) (int64, error){
		"time":        shiftTime(1),
		"timestamp":   plainStamp.shift(datetime.AddInterval),
		"timestamptz": zonedStamp.shift(datetime.AddInterval),
	} {
		eachPair([]string{t, "interval"}, func(first, second string) {
			s := def(fmt.Sprintf("overlaps(%s, %s, %[1]s, %[3]s) bool", t, first, second), periodsOverlap(add)).lax()
			if t == "timestamptz" && (first != t || second != t) {
				s.zoned()
			}
			register(datetimeSection, s)
		})
	}
}

func periodsOverlap(add func(*Call, int64, []byte) (int64, error)) kernel {
	return values(func(c *Call, args []sql.Value) (_ bool, err error) {
		for i := 0; i < len(args); i += 2 {
			start, end := args[i], args[i+1]
			if c.Types[i+1].Is(sql.Interval) {
				if end.Null = end.Null || start.Null; !end.Null {
					if end.Word, err = add(c, start.Word, end.Bytes); err != nil {
						return false, err
					}
				}
			}
			args[i+1] = end
		}
		return endsOverlap(args)
	})
}

// endsOverlap takes the ends of two periods, as words. It changes their order.
func endsOverlap(args []sql.Value) (bool, error) {
	for i := 0; i < len(args); i += 2 {
		if start, end := args[i], args[i+1]; start.Null || (!end.Null && end.Word < start.Word) {
			args[i], args[i+1] = end, start
		}
	}
	early, late := args[:2], args[2:]
	if late[0].Word < early[0].Word {
		early, late = late, early
	}
	switch {
	case early[0].Null || late[0].Null || early[1].Null:
		return false, errNull
	case late[0].Word > early[0].Word && late[0].Word < early[1].Word:
		return true, nil
	case late[1].Null:
		return false, errNull
	}
	return late[0].Word == early[0].Word, nil
}
