package function

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/weirdb/weir/sql"
)

// Sampled is the stable name of TABLESAMPLE's test of a row. It takes a percentage, a seed, and what tells the row from others.
const Sampled = "in sample(float4,any...)"

func init() { register("", def("in sample(float4, variadic any) bool", values(inSample)).lax()) }

func inSample(_ *Call, args []sql.Value) (bool, error) {
	percent := math.Float64frombits(uint64(args[0].Word))
	switch {
	case args[0].Null:
		return false, sql.Errorf(sql.InvalidTablesampleArgument, "TABLESAMPLE parameter cannot be null")
	case args[1].Null:
		return false, sql.Errorf(sql.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null")
	case math.IsNaN(percent) || percent < 0 || percent > 100:
		return false, sql.Errorf(sql.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
	}
	hash := fnv.New64a()
	var word [8]byte
	for _, v := range args[1:] {
		binary.LittleEndian.PutUint64(word[:], uint64(v.Word))
		hash.Write(word[:])
		hash.Write(v.Bytes)
	}
	// FNV alone leaves the draws of consecutive keys in a pattern.
	draw := rand.NewPCG(hash.Sum64(), hash.Sum64()).Uint64() >> 11
	return float64(draw)/(1<<53) < percent/100, nil
}
